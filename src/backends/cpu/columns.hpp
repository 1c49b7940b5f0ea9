#pragma once

#include <graphynx/table.hpp>

#include "backends/cpu/block.hpp"
#include "columns/vector_builder.hpp"

// Between the arrays of a block and the columns of a table.
namespace graphynx::cpu {

// `rows` rise, and are neighbours if `is_stretch`.
void load_array(const Vector& column, std::size_t element, std::span<const u32> rows, bool is_stretch, void* array);

// `arrays` holds the flags of validity, then an array for each element. With no selection, the first rows are taken.
void append_block(VectorBuilder& to, std::span<const void* const> arrays, const u16* selection, std::size_t count);

// `to[i] = from[rows[i]]`. The arrays may be the same if `rows` never falls behind.
void gather(Kind kind, void* to, const void* from, std::span<const u16> rows);

Scalar scalar_at(Kind kind, const void* array, std::size_t row);

}  // namespace graphynx::cpu
