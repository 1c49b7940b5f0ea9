#include "formats/decoding.hpp"

#include <fmt/format.h>

#include "base/errors.hpp"
#include "columns/vector_builder.hpp"
#include "formats/csv/slow_path.hpp"

namespace graphynx {

Vector constant_column(const ScanRequest& request, const SourceFile& file, u32 position, std::size_t rows,
                       BadPlaces& bad) {
  const SourceColumn& wanted = request.source().columns[position];
  const csv::Cell cell =
      file.layout->positions[position] == CsvLayout::absent ? csv::cell_of(file, position) : csv::Cell{};
  Arena arena;
  const CellStyle& style = request.source().style_of(file, position);
  const std::optional<csv::CellValue> value = csv::convert_cell(cell, wanted, style, file.layout->dialect, arena);
  for (std::size_t row = 0; !value && row < rows; ++row)
    bad.try_emplace(row, bad_cell(request.step, wanted, quote(cell.content), csv::remedy_for(wanted, style, cell)));

  Column one(wanted.type, wanted.width);
  append_value(one,
               value && value->is_valid ? std::optional(Scalar{value->word, std::string(value->text)}) : std::nullopt);
  return take(to_vector(std::move(one)), std::vector<u32>(rows));
}

BadRow bad_cell(u32 step, const SourceColumn& column, std::string_view value, std::string hint) {
  return {step, 0, column.name,
          fmt::format("column {} is {}, but this cell holds {}", quote(column.name), column.column_type().to_string(),
                      value),
          std::move(hint)};
}

Chunk without_rows(const Chunk& rows, const BadPlaces& bad) {
  std::vector<u32> kept;
  kept.reserve(rows.rows);
  auto next_bad = bad.begin();
  for (u32 row = 0; row < rows.rows; ++row) {
    if (next_bad != bad.end() && next_bad->first == row) {
      ++next_bad;
    } else {
      kept.push_back(row);
    }
  }
  return take(rows, kept);
}

}  // namespace graphynx
