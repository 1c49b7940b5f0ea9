#pragma once

#include <graphynx/file_options.hpp>

#include "graph/source.hpp"
#include "io/partitions.hpp"

// The files of a read step, and how their columns make one table.
namespace graphynx {

struct InputFile {
  std::filesystem::path path;
  std::vector<Partition> folders;
};

// A path may be a pattern, or a folder that stands for all the files below it. A file comes once.
std::vector<InputFile> find_input_files(const std::vector<std::filesystem::path>& paths,
                                        std::optional<bool> folder_columns);

// Matches the columns of files by name, regardless of case where that is unambiguous.
class ColumnMatcher {
 public:
  explicit ColumnMatcher(ColumnPolicy policy) : policy_(policy) {}

  // Throws DataError if the policy forbids its columns.
  void add(const std::string& file_name, const std::vector<std::string>& names);

  std::vector<std::string> names() const;
  // For each of those, its place in the file that was added at that index, or `CsvLayout::absent`.
  std::vector<u32> positions(std::size_t file) const;

 private:
  bool is_kept(u32 column) const {
    return policy_ != ColumnPolicy::common || files_with_[column] == columns_of_.size();
  }

  ColumnPolicy policy_;
  std::string first_file_;
  std::vector<std::string> names_;
  std::vector<std::size_t> files_with_;
  // For each file, the index in `names_` of each of its columns.
  std::vector<std::vector<u32>> columns_of_;
};

}  // namespace graphynx
