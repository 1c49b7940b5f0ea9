#pragma once

#include "columns/vector.hpp"
#include "formats/arrow/c_data.hpp"

namespace graphynx {

// As a struct array, which keeps the vectors alive.
void export_chunk(const Chunk& chunk, ArrowArray& array);

}  // namespace graphynx
