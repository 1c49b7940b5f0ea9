#pragma once

#include <graphynx/table.hpp>

#include "backends/cpu/block.hpp"

// Between the arrays of a block and the columns of a table.
namespace graphynx::cpu {

void load_array(const Column& column, std::size_t element, std::size_t first_row, std::size_t rows, void* array,
                Arena& arena);

// `arrays` holds the flags of validity, then an array for each element.
void append_selected(Column& column, std::span<const void* const> arrays, std::span<const u16> rows);

// `to[i] = from[rows[i]]`. The arrays may be the same if `rows` never falls behind.
void gather(Kind kind, void* to, const void* from, std::span<const u16> rows);

Scalar scalar_at(Kind kind, const void* array, std::size_t row);

}  // namespace graphynx::cpu
