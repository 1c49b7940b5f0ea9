#pragma once

#include "graph/stored_table.hpp"

namespace graphynx::arrow {

// Parquet or Arrow IPC. Throws DataError if it is damaged.
std::shared_ptr<const StoredTable> open_table(FileFormat format, const std::shared_ptr<const File>& file);

}  // namespace graphynx::arrow
