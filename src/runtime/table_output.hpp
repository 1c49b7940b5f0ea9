#pragma once

#include <deque>
#include <graphynx/run.hpp>
#include <map>

#include "graph/nodes.hpp"
#include "runtime/format_writers.hpp"
#include "runtime/output_file.hpp"

namespace graphynx {

// Any thread may encode. `columns` and `keys` say where the write's are in the table.
std::vector<EncodedRows> encode_rows(const Write& write, const Table& table, std::span<const std::size_t> columns,
                                     std::span<const std::size_t> keys);

// The file of a write step, or one for each of its partitions.
class TableOutput {
 public:
  // `budget` bounds the rows that wait to fill row groups.
  TableOutput(const Write& write, unsigned threads, std::size_t budget);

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
    bool is_open = false;
    std::unique_ptr<FormatWriter> writer;
  };

  Part& part_for(const std::string& folder);
  void open(Part& part);
  void keep_to_budget();

  const Write& write_;
  unsigned threads_;
  std::size_t budget_;
  std::size_t held_bytes_ = 0;
  std::map<std::string, Part> parts_;
  // A process may have only so many files open.
  std::deque<Part*> open_;
  Part* whole_ = nullptr;
};

}  // namespace graphynx
