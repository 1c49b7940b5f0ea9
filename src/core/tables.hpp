#pragma once

#include <graphynx/table.hpp>

#include "core/numbers.hpp"

namespace graphynx {

// 0 for text and lists.
inline std::size_t row_bytes(const Column& column) { return column.width * column.dtype.size(); }

void append_rows(Table& to, const Table& from);
Column take_rows(const Column& from, std::span<const u32> rows);
Table take_rows(const Table& table, std::span<const u32> rows);
Column slice_of(const Column& column, std::size_t first, std::size_t rows);
// Of u64, counting up.
Column numbered_from(u64 first, std::size_t rows);
// An empty table that can take a little more than this one without growing.
Table with_room_like(const Table& table);
std::size_t size_in_bytes(const Table& table);

// One table, in parts that threads have made on their own.
class TableParts {
 public:
  void add(Table part);

  std::size_t rows() const { return ends_.empty() ? 0 : ends_.back(); }
  const std::vector<Table>& parts() const { return parts_; }
  // The part that has a row, and its number there.
  std::pair<const Table&, std::size_t> find(std::size_t row) const;

 private:
  std::vector<Table> parts_;
  std::vector<std::size_t> ends_;
};

}  // namespace graphynx
