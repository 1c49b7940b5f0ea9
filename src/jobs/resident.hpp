#pragma once

#include <graphynx/table.hpp>

#include "base/numbers.hpp"

// As core/tables.hpp, for tables whose columns may be resident.
namespace graphynx::resident {

// Whether the API of that device has kernels for resident columns.
bool is_possible_on(const std::string& device);
// Moves all that can be there.
void move_to(Table& table, const std::string& device);

struct Stretch {
  std::shared_ptr<const Table> table;
  std::size_t first;
  std::size_t rows;
};

// Of at least one. A column is in the same place in all.
Table joined(std::span<const Stretch> stretches);
Table take(const Table& table, std::span<const u32> rows);

}  // namespace graphynx::resident
