#include "formats/csv/side_road.hpp"

#include <fmt/format.h>

#include "core/errors.hpp"
#include "core/utf8.hpp"

namespace graphynx::csv {
namespace {

// Whether a guess that was made from a sample can change so as to hold this cell.
bool could_widen(const SourceColumn& column, const Cell& cell) {
  if (column.latitude == Latitude::declared || column.type == DType::text) return false;
  if (column.latitude == Latitude::guessed) return true;
  if (!column.type.is_integer() && column.type != DType::date) return false;
  return parse_word(column.type.is_integer() ? DType::f64 : DType::timestamp, cell.content, Latitude::relied_on)
      .has_value();
}

}  // namespace

std::optional<CellValue> convert_cell(const Cell& cell, const SourceColumn& column, const CsvDialect& dialect,
                                      Arena& arena) {
  if (is_null(cell, column.type == DType::text, dialect)) return CellValue{};
  if (column.type == DType::text) {
    if (!is_utf8(cell.content)) return {};
    return CellValue{true, 0, text_of(cell, dialect.quote, arena)};
  }
  const std::optional<u64> word = parse_word(column.type, cell.content, column.latitude);
  return word ? std::optional(CellValue{true, *word}) : std::nullopt;
}

// So many bad cells that the sample may have been wrong to call the column mostly numbers or dates.
bool SideRoad::casts_doubt(Piece& piece, const SourceColumn& column) {
  if (column.latitude != Latitude::relied_on || !piece.source->can_reread()) return false;
  return static_cast<double>(++piece.bad_cells[&column]) > column.filled_share * piece.rows / 2;
}

BadRow SideRoad::bad_cell(Piece& piece, u32 offset, const SourceColumn& column, const Cell& cell) const {
  BadRow bad{step_, piece.first_origin + offset, column.name, {}, {}};
  if (column.type == DType::text) {
    bad.reason = fmt::format("column {} holds {}, which is not UTF-8", quote(column.name), quote(cell.content));
    bad.hint = "save the file as UTF-8";
    return bad;
  }
  bad.reason = fmt::format("column {} is {}, but this cell holds {}", quote(column.name), column.type.name(),
                           quote(cell.content));
  bad.hint = fmt::format("declare {} as text", column.name);
  if (piece.source->is_settled || !(could_widen(column, cell) || casts_doubt(piece, column))) return bad;
  const u64 line = piece.first_line + count_byte(piece.text().substr(0, offset), piece.source->dialect.newline);
  throw Misfit(fmt::format("{}:{}: column {} was taken for {} from the first rows, but this cell holds {}",
                           piece.file->name(), line, quote(column.name), column.type.name(), quote(cell.content)),
               fmt::format("declare its type in the read step: `types: {{{}: ...}}`", column.name));
}

const std::vector<CellValue>* SideRoad::decide(Piece& piece, u32 offset, Arena& arena) {
  const Source& source = *piece.source;
  const OddRecord* odd = piece.odd_record_at(offset);
  const bool is_unclosed = odd != nullptr && odd->is_unclosed;
  if (!is_unclosed) scan_record(piece.text().substr(offset), true, source.dialect, &cells_);
  if (!is_unclosed && source.columns.size() > 1 && is_blank(cells_)) {
    ++piece.blank_lines;
    return nullptr;
  }

  ++piece.slow_rows;
  std::optional<BadRow> bad;
  if (is_unclosed) {
    bad = {step_, piece.first_origin + offset, "", "a quoted field is not closed properly",
           "close the quote, and double any quote inside the field"};
  } else if (cells_.size() != source.columns.size()) {
    const bool is_short = cells_.size() < source.columns.size();
    bad = {step_, piece.first_origin + offset, is_short ? source.columns[cells_.size()].name : "",
           fmt::format("this record has {} field{}, but the header has {}", cells_.size(),
                       cells_.size() == 1 ? "" : "s", source.columns.size()),
           is_short ? "add the missing fields" : "put quotes around any field that holds the delimiter"};
  } else {
    values_.clear();
    for (const Read::Field& field : read_.fields) {
      const SourceColumn& column = source.columns[field.position];
      const std::optional<CellValue> value = convert_cell(cells_[field.position], column, source.dialect, arena);
      values_.push_back(value.value_or(CellValue{}));
      if (value) continue;
      // Every cell is looked at, since a misfit in a later one must be seen too.
      BadRow found = bad_cell(piece, offset, column, cells_[field.position]);
      if (!bad) bad = std::move(found);
    }
  }
  if (!bad) return &values_;
  piece.bad_rows.push_back(std::move(*bad));
  return nullptr;
}

}  // namespace graphynx::csv
