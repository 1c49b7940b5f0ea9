#pragma once

#include "graph/stored_table.hpp"

namespace graphynx::npy {

// A matrix is one tensor column, unless it has as many columns as there are `names` for it. Throws DataError.
std::shared_ptr<const StoredTable> open_table(const ReadableFile& file, std::size_t names);

}  // namespace graphynx::npy
