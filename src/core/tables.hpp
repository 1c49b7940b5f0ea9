#pragma once

#include <graphynx/table.hpp>

#include "core/numbers.hpp"

namespace graphynx {

void append_rows(Table& to, const Table& from);
Table take_rows(const Table& table, std::span<const u32> rows);
std::size_t size_in_bytes(const Table& table);

}  // namespace graphynx
