#pragma once

#include <deque>
#include <graphynx/run.hpp>
#include <map>

#include "graph/nodes.hpp"
#include "runtime/output_file.hpp"

namespace graphynx {

// Some rows as the bytes of a file.
struct EncodedRows {
  // Of its partition, or empty.
  std::string folder;
  std::size_t rows = 0;
  std::string bytes = {};
};

// Any thread may encode. `columns` and `keys` say where the write's are in the table.
std::vector<EncodedRows> encode_rows(const Write& write, const Table& table, std::span<const std::size_t> columns,
                                     std::span<const std::size_t> keys);

// The file of a write step, or one for each of its partitions.
class TableOutput {
 public:
  explicit TableOutput(const Write& write);

  void write(const EncodedRows& encoded);
  // As those of OutputFile.
  void write_back_some();
  void close();
  void publish();

  std::vector<OutputReport> reports() const;

 private:
  struct Part {
    explicit Part(const std::filesystem::path& target) : path(target), file(target) {}

    std::filesystem::path path;
    OutputFile file;
    u64 rows = 0;
    bool is_open = true;
  };

  Part& open_part(const std::string& folder);

  const Write& write_;
  std::map<std::string, Part> parts_;
  // A process may have only so many files open.
  std::deque<Part*> open_;
  Part* whole_ = nullptr;
};

}  // namespace graphynx
