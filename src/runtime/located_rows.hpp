#pragma once

#include <functional>
#include <list>

#include "formats/scan.hpp"
#include "io/spool.hpp"

// Recovers the line and text of bad rows from their origins.
namespace graphynx {

// Input order.
bool comes_before(const BadRow& a, const BadRow& b);

// Sorts the rows, which all came from this batch.
void locate_in_batch(std::vector<LocatedRow>& rows, const ScanBatch& batch);

// Bad rows of one source that were found after their piece was gone. They come in any order, and spill in sorted runs.
class LateRows {
 public:
  void add(BadRow row);
  // Hands all rows over in input order, located by reading the source again. Groups and pipes cannot be read again.
  void drain(const Read* read, u32 first_origin_id, const FileRange& range,
             const std::function<void(const std::vector<LocatedRow>&)>& take);

 private:
  void close_run();

  std::vector<BadRow> rows_;
  std::list<Spool> runs_;
};

}  // namespace graphynx
