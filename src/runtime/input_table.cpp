#include "runtime/input_table.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/errors.hpp"
#include "core/lists.hpp"
#include "core/tables.hpp"
#include "core/utf8.hpp"

namespace graphynx {
namespace {

bool are_flags(const auto& bytes) {
  return std::ranges::all_of(bytes, [](auto byte) { return static_cast<u8>(byte) <= 1; });
}

// Empty if nothing is.
std::string what_is_wrong(const Column& column, const Field& field, std::size_t rows) {
  if (column.dtype != field.type.dtype)
    return fmt::format("holds {}, not {}", column.dtype.name(), field.type.dtype.name());
  if (column.width != field.type.row_width())
    return fmt::format("has {} elements in a row, not {}", column.width, field.type.row_width());
  if (column.size() != rows) return fmt::format("has {} rows, but the table has {}", column.size(), rows);
  if (!are_flags(column.valid)) return "has a `valid` that is neither 0 nor 1";
  if (!field.nullable && std::ranges::count(column.valid, 0) != 0) return "has a null, which its schema forbids";
  if (column.dtype == DType::boolean && !are_flags(column.data)) return "has a bool that is neither 0 nor 1";
  if (!column.dtype.is_variable())
    return column.data.size() == rows * row_bytes(column) ? "" : "has `data` of another size than its rows";
  if (column.offsets.size() != rows + 1 || !std::ranges::is_sorted(column.offsets) ||
      column.offsets.back() > column.data.size())
    return "has `offsets` that do not fit its rows and its `data`";
  for (std::size_t row = 0; row < rows; ++row) {
    if (column.text(row).size() > INT32_MAX) return fmt::format("has more than 2 GiB of text at index {}", row);
    if (column.dtype == DType::list && !is_packed_list(column.text(row), column.dtype.element()))
      return fmt::format("has bytes at index {} that `append_list` did not make", row);
    if (column.dtype == DType::text && !is_utf8(column.text(row))) return fmt::format("is not UTF-8 at index {}", row);
  }
  return "";
}

}  // namespace

const Table& checked_table(const Input& input, const Tables& tables) {
  const auto found = tables.find(input.name);
  if (found == tables.end())
    throw PipelineError("the run was given no table " + quote(input.name), "pass it to `Plan::run`");
  const Table& table = found->second;
  if (table.columns.size() != input.schema.size())
    throw PipelineError(fmt::format("the table {} has {} columns, but its schema has {}", quote(input.name),
                                    table.columns.size(), input.schema.size()));
  for (std::size_t i = 0; i < table.columns.size(); ++i) {
    if (const std::string problem = what_is_wrong(table.columns[i], input.schema[i], table.rows); !problem.empty())
      throw PipelineError(
          fmt::format("the column {} of the table {} {}", quote(input.schema[i].name), quote(input.name), problem));
  }
  return table;
}

}  // namespace graphynx
