#pragma once

#include "columns/packing.hpp"
#include "io/output_file.hpp"

// What one part of a job leaves for its leader: a list of records. It appears whole or not at all, so a part that is
// run again after its worker has died counts once.
namespace graphynx::cluster {

enum class Record : u8 { survey, rows, rejects, groups, counts, failure, failed_guess };

class PartWriter {
 public:
  explicit PartWriter(const std::filesystem::path& path) : file_(path, false) {}

  // `subject` is a node or a step.
  void add(Record kind, u64 subject, const std::string& bytes);
  void publish();

 private:
  OutputFile file_;
};

class PartReader {
 public:
  struct Entry {
    Record kind;
    u64 subject;
    u64 offset;
    u64 size;
  };

  // It holds no file open.
  explicit PartReader(std::filesystem::path path);

  bool has(Record kind) const;
  // Shows the records that are wanted, in order.
  void read(const std::function<bool(const Entry&)>& is_wanted,
            const std::function<void(const Entry&, std::string_view)>& take) const;

 private:
  std::filesystem::path path_;
  std::vector<Entry> entries_;
};

}  // namespace graphynx::cluster
