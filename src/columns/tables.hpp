#pragma once

#include <graphynx/table.hpp>

#include "base/numbers.hpp"

namespace graphynx {

// 0 for text and lists.
inline std::size_t row_bytes(const Column& column) { return column.width * column.dtype.size(); }

void append_rows(Table& to, const Table& from);
void append_rows(Column& to, const Column& from, std::size_t first, std::size_t rows);
Table slice_of(const Table& table, std::size_t first, std::size_t rows);
Column take_rows(const Column& from, std::span<const u32> rows);
Table take_rows(const Table& table, std::span<const u32> rows);
Column slice_of(const Column& column, std::size_t first, std::size_t rows);
std::size_t size_in_bytes(const Table& table);

}  // namespace graphynx
