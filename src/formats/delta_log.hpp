#pragma once

#include <filesystem>
#include <set>

namespace graphynx {

// The data files of a Delta Lake table's current version, relative to its folder. Read as plain Parquet files in
// `key=value` folders, they hold exactly its rows. Throws DataError for a table of which that is not so.
std::set<std::filesystem::path> current_delta_files(const std::filesystem::path& table);

}  // namespace graphynx
