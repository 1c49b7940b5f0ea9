#pragma once

#include <functional>

#include "graph/source.hpp"

// Files that store their types: Parquet, Arrow IPC and npy.
namespace graphynx::stored {

using TableOpener = std::function<std::shared_ptr<const StoredTable>(const std::shared_ptr<const ReadableFile>&)>;

Source sniff(Source source, const TableOpener& open_table);

}  // namespace graphynx::stored
