#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <set>

namespace graphynx {

// The folder of a Delta Lake, Iceberg or Hudi table holds the files of old versions too. Only its log tells which
// count.
class TableFolders {
 public:
  // For a file that a folder or a pattern has led to, with the links in its folder followed. Throws DataError if it is
  // in a table whose current version cannot be read exactly.
  bool is_current(const std::filesystem::path& file);

 private:
  struct Table {
    std::filesystem::path root;
    std::set<std::filesystem::path> current_files;
  };

  // Null for a folder that is in no table.
  std::shared_ptr<const Table> table_around(const std::filesystem::path& folder);

  std::map<std::filesystem::path, std::shared_ptr<const Table>> tables_;
};

}  // namespace graphynx
