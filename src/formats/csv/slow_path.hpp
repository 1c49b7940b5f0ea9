#pragma once

#include <graphynx/error.hpp>

#include "columns/cells.hpp"
#include "formats/csv/piece.hpp"
#include "formats/csv/record.hpp"
#include "graph/nodes.hpp"

namespace graphynx::csv {

// A cell does not fit a guessed type. The runtime settles the types and starts over, if it can.
class TypeGuessFailed : public DataError {
 public:
  using DataError::DataError;
};

struct CellValue {
  bool is_valid = false;
  u64 word = 0;
  std::string_view text = {};
};

// Empty if the cell is not of the column's type.
std::optional<CellValue> convert_cell(const Cell& cell, const SourceColumn& column, const CellStyle& style,
                                      const CsvDialect& dialect, Arena& arena);
// As `parse_cell`, where a timestamp that names no zone is in the zone of its type.
std::optional<u64> parse_in_zone(const DType& type, std::string_view text, TypeStrictness strictness,
                                 const CellStyle& style);
// In either case the fast paths must leave all its cells to `convert_cell`.
bool needs_scalar_parse(const DType& type);
inline bool has_only_percentages(const SourceColumn& column) {
  return column.style.unit == percent_unit && column.strictness == TypeStrictness::relied_on;
}

// Whether a guess that was made from a sample can change so as to hold this cell.
bool could_widen(const Source& source, const SourceColumn& column, const CellStyle& style, const Cell& cell);
// So many that the sample may have been wrong to call the column mostly numbers or dates.
bool are_too_many(u64 bad_cells, const SourceColumn& column, u64 records);
// The hint for a cell that is not of its column's type.
std::string remedy_for(const SourceColumn& column, const CellStyle& style, const Cell& cell);

// Decides the records that a fast path has flagged, the same way for every device.
class SlowPathParser {
 public:
  SlowPathParser(const Read& read, NodeId step) : read_(read), step_(step) {}

  // The values of the read's fields, or null if the record is bad or skipped. The piece keeps account of both.
  const std::vector<CellValue>* decide(Piece& piece, u32 offset, Arena& arena);

 private:
  static bool casts_doubt(Piece& piece, const SourceColumn& column);
  BadRow bad_record(const Piece& piece, u32 offset, Verdict verdict) const;
  BadRow bad_cell(Piece& piece, u32 offset, u32 position, const Cell& cell) const;

  const Read& read_;
  NodeId step_;
  std::vector<Cell> cells_;
  std::vector<CellValue> values_;
};

}  // namespace graphynx::csv
