#include "formats/table_folders.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <graphynx/error.hpp>

#include "formats/delta_log.hpp"

namespace graphynx {
namespace {

namespace fs = std::filesystem;

// Such tables keep their rows in these formats, and deleted rows in `.bin` and `.puffin` files.
bool may_belong_to_a_table(const fs::path& file) {
  constexpr std::string_view extensions[] = {".parquet", ".orc", ".avro", ".bin", ".puffin"};
  return std::ranges::count(extensions, file.extension().native()) != 0;
}

bool is_iceberg_table(const fs::path& folder) {
  std::error_code error;
  for (fs::directory_iterator entry(folder / "metadata", error), end; !error && entry != end; entry.increment(error)) {
    const std::string& name = entry->path().native();
    if (name.ends_with(".metadata.json") || name.ends_with(".metadata.json.gz")) return true;
  }
  return false;
}

void refuse_other_tables(const fs::path& folder) {
  std::error_code error;
  const bool is_hudi = fs::is_directory(folder / ".hoodie", error);
  if (!is_hudi && !is_iceberg_table(folder)) return;
  const std::string_view format = is_hudi ? "Hudi" : "Iceberg";
  throw DataError(
      fmt::format("{} is an Apache {} table, which graphynx cannot read: its files hold old rows too", folder.string(),
                  format),
      fmt::format("read it with a library for {}, and give graphynx its Arrow table or a Parquet export", format));
}

}  // namespace

std::shared_ptr<const TableFolders::Table> TableFolders::table_around(const fs::path& folder) {
  if (const auto known = tables_.find(folder); known != tables_.end()) return known->second;
  std::shared_ptr<const Table> table;
  if (std::error_code error; fs::is_directory(folder / "_delta_log", error)) {
    table = std::make_shared<Table>(folder, current_delta_files(folder));
  } else {
    refuse_other_tables(folder);
    // A user who asks for these gets them as they are.
    const bool is_beside_the_rows = folder.filename() == "_delta_log" || folder.filename() == "_change_data";
    if (folder.has_relative_path() && !is_beside_the_rows) table = table_around(folder.parent_path());
  }
  return tables_[folder] = table;
}

bool TableFolders::is_current(const fs::path& file) {
  if (!may_belong_to_a_table(file)) return true;
  const std::shared_ptr<const Table> table = table_around(file.parent_path());
  return !table || table->current_files.contains(file.lexically_relative(table->root));
}

}  // namespace graphynx
