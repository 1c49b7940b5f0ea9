#pragma once

#include "graph/source.hpp"

// Files that store their types: Parquet, Arrow IPC and npy.
namespace graphynx::stored {

Source sniff(Source source);

}  // namespace graphynx::stored
