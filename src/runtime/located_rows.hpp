#pragma once

#include <functional>
#include <list>

#include "formats/csv/piece.hpp"
#include "formats/decoded.hpp"
#include "graph/nodes.hpp"
#include "io/spool.hpp"

// Recovers the line and text of bad rows from their origins.
namespace graphynx {

struct LocatedRow {
  BadRow bad;
  // 0 if it is not known.
  u64 line = 0;
  std::string raw = {};
};

// Input order.
bool comes_before(const BadRow& a, const BadRow& b);

// Sorts the rows, which all came from this piece.
void locate_in_piece(std::vector<LocatedRow>& rows, const csv::Piece& piece);
void locate_in_batch(std::vector<LocatedRow>& rows, const DecodedBatch& batch);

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
