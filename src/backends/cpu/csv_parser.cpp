#include "backends/cpu/csv_parser.hpp"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <utility>

#include "columns/cells.hpp"

namespace graphynx::cpu {
namespace {

template <class Visit>
void for_each_set(const u8* flags, std::size_t rows, const Visit& visit) {
  const std::string_view all(reinterpret_cast<const char*>(flags), rows);
  for (std::size_t row = all.find('\1'); row != std::string_view::npos; row = all.find('\1', row + 1)) {
    // Flags often come in runs, which need no search.
    for (; row < rows && flags[row] != 0; ++row) visit(row);
  }
}

void store(const csv::CellValue& value, Kind kind, InputArrays to, std::size_t row) {
  to.valid[row] = value.is_valid ? 1 : 0;
  set_element(kind, to.values, row, value.word, value.text.empty() ? empty_text() : as_text(value.text));
}

// A quick test for `1E5`, and for more digits than a float is sure to hold.
bool may_say_more(f64 value, u32 length) {
  const f64 size = std::fabs(value);
  const auto leading_zeros =
      std::ranges::count_if(std::array{1.0, 0.1, 0.01, 0.001}, [&](f64 power) { return size < power; });
  return size >= 1e13 || size == static_cast<f64>(static_cast<i64>(size)) ||
         length > 18 + (value < 0 ? 1 : 0) + leading_zeros;
}

template <class T>
void parse_floats(const Cells& cells, Marks marks, TypeStrictness strictness, InputArrays to, u8* doubts) {
  const char point = decimal_point_of(marks);
  parse_decimals(cells, point, sizeof(T) == sizeof(f32), to, doubts);
  // Long numbers and exponents. JSON's grammar leaves out the spellings that need a decision: `007`, `+1`, `nan`.
  const fast_float::parse_options plain(fast_float::chars_format::json, point);
  for_each_set(doubts, cells.rows, [&](std::size_t row) {
    const char* begin = cells.bytes + cells.starts[row];
    const char* end = begin + cells.sizes[row];
    T& value = static_cast<T*>(to.values)[row];
    const auto result = fast_float::from_chars_advanced(begin, end, value, plain);
    doubts[row] = result.ptr != end || result.ec != std::errc() || std::fabs(value) >= 0x1p53 ||
                  (strictness == TypeStrictness::guessed && may_say_more(value, cells.sizes[row]));
  });
}

}  // namespace

CsvParser::CsvParser(const Read& read, NodeId step) : source_(*read.source), slow_path_(read, step) {
  for (const Read::Field& wanted : read.fields) {
    const SourceColumn& column = source_.columns[wanted.position];
    Field& field = fields_.emplace_back(wanted.position, &column, kind_of(column.type),
                                        csv::needs_scalar_parse(column.type) || csv::has_only_percentages(column));
    for (const std::string& null : source_.files[0].layout->dialect.nulls.value_or(std::vector<std::string>())) {
      if (column.type == DType::text || fits_some_style(column.type, null, TypeStrictness::declared))
        field.disguised_nulls.push_back(null);
    }
  }
}

void CsvParser::start(csv::Piece& piece) {
  piece_ = &piece;
  layout_ = piece.file->layout.get();
  for (Field& field : fields_) field.style = source_.style_of(*piece.file, field.index);
  next_row_ = 0;
  next_offset_ = 0;
  odd_left_ = piece.odd;
  starts_.reserve(round_up(piece.bytes.size() + spare_fields, 16 << 10));
}

// An irregular row borrows the fields of a regular one, so that the column loops need not know of it. So do the rows
// that round the run up.
bool CsvParser::find_regular_rows(std::size_t rows) {
  const auto odd_end = std::ranges::lower_bound(odd_left_, next_row_ + rows, {}, &csv::OddRecord::row);
  const std::span<const csv::OddRecord> odd(odd_left_.begin(), odd_end);
  odd_left_ = odd_left_.subspan(odd.size());
  {
    const csv::OddRecordsHidden hidden(*piece_, odd);
    has_quotes_ = find_fields(piece_->bytes.data(), next_offset_, rows, layout_->dialect, starts_.data(), row_starts_);
  }
  column_sets_.fill(~u32{0});
  const u32 fields = layout_->fields;
  std::copy_n(row_starts_, run_rows, first_fields_);
  for (std::size_t row = 0; row < run_rows; ++row)
    needs_slow_path_[row] = row_starts_[row + 1] - row_starts_[row] != fields;
  for (const csv::OddRecord& record : odd) needs_slow_path_[record.row - next_row_] = 1;
  if (fields > 1) flag_empty_and_overfull_rows(rows);
  next_row_ += rows;
  next_offset_ = starts_[row_starts_[rows]];

  const u8* regular = std::find(needs_slow_path_, needs_slow_path_ + rows, 0);
  if (regular == needs_slow_path_ + rows) return false;
  const u32 borrowed = first_fields_[regular - needs_slow_path_];
  for_each_set(needs_slow_path_, rows, [&](std::size_t row) { first_fields_[row] = borrowed; });
  std::fill(first_fields_ + rows, first_fields_ + run_rows, borrowed);
  return true;
}

// A row of delimiters alone is skipped, and the fields after the named ones must be empty.
void CsvParser::flag_empty_and_overfull_rows(std::size_t rows) {
  const char* bytes = piece_->bytes.data();
  const u32* starts = starts_.data();
  const u32 fields = layout_->fields;
  const auto holds_nothing = [&](u32 start, u32 end, u32 count) {
    return end - start == count + (bytes[end - 2] == '\r' && end - start > count ? 1 : 0);
  };
  for (u32 row = 0, start = starts[0]; row < rows; ++row) {
    const u32 end = starts[row_starts_[row + 1]];
    if (end - start <= fields + 1 && end - start >= fields && holds_nothing(start, end, fields))
      needs_slow_path_[row] = 1;
    start = end;
  }
  const u32 extra = fields - layout_->named_fields;
  for (u32 row = 0; extra != 0 && row < rows; ++row) {
    const u32 next = row_starts_[row + 1];
    if (needs_slow_path_[row] == 0 && !holds_nothing(starts[next - extra], starts[next], extra))
      needs_slow_path_[row] = 1;
  }
}

void CsvParser::repeat_constant(const Field& field, std::size_t rows, InputArrays to, Arena& arena) {
  const std::optional<csv::CellValue> value =
      csv::convert_cell(csv::cell_of(*piece_->file, field.index), *field.column, field.style, layout_->dialect, arena);
  for (std::size_t row = 0; row < rows; ++row) store(value.value_or(csv::CellValue{}), field.kind, to, row);
  if (!value) std::fill_n(needs_slow_path_, rows, 1);
}

const u32* CsvParser::starts_of(u32 position, std::size_t rows) {
  const u32 set = position / ColumnStarts::columns;
  ColumnStarts& kept = column_starts_[set % 2];
  if (std::exchange(column_sets_[set % 2], set) != set)
    transpose_starts(&starts_[set * ColumnStarts::columns], first_fields_, rows, kept);
  return kept.starts[position % ColumnStarts::columns];
}

Cells CsvParser::cells_of(u32 position, std::size_t rows) {
  const char* bytes = piece_->bytes.data();
  const u32* starts = starts_of(position, rows);
  u32 largest = measure_cells(starts, starts_of(position + 1, rows), rows, cell_sizes_);
  if (position + 1 == layout_->fields) {
    largest = 0;
    for (std::size_t row = 0; row < rows; ++row) {
      const u32 size = cell_sizes_[row];
      cell_sizes_[row] =
          size - (static_cast<u32>(size != 0) & static_cast<u32>((bytes - 1)[starts[row] + size] == '\r'));
      largest = std::max(largest, cell_sizes_[row]);
    }
  }
  return {bytes, starts, cell_sizes_, rows, largest};
}

bool CsvParser::parse_plain(const Cells& cells, const Field& field, InputArrays to, Arena& arena) {
  const DType& type = field.column->type;
  if (field.needs_scalar_parse) {
    std::fill_n(doubts_, cells.rows, 1);
    return true;
  }
  if (type.is_integer()) {
    parse_integers(cells, range_of(type), field.column->strictness != TypeStrictness::guessed, to, doubts_);
  } else if (type.is_temporal()) {
    parse_instants(cells, cell_code(type, field.style.zones), to, doubts_);
  } else if (type == DType::f64) {
    parse_floats<f64>(cells, field.style.marks, field.column->strictness, to, doubts_);
  } else if (type == DType::f32) {
    parse_floats<f32>(cells, field.style.marks, field.column->strictness, to, doubts_);
  } else if (type == DType::text && !piece_->has_bad_utf8) {
    parse_texts(cells, to);
    if (has_quotes_) unquote_texts(static_cast<GxText*>(to.values), cells.rows, layout_->dialect.quote, arena);
    if (field.disguised_nulls.empty()) return false;
    std::fill_n(doubts_, cells.rows, 0);
  } else {
    std::fill_n(doubts_, cells.rows, 1);
  }
  for (const std::string& null : field.disguised_nulls) doubt_cells_like(null, cells);
  return true;
}

// By its size and first bytes, bare or in quotes.
void CsvParser::doubt_cells_like(std::string_view spelling, const Cells& cells) {
  const auto doubt = [&](u32 quotes) {
    const auto size = static_cast<u32>(spelling.size() + 2 * quotes);
    const u32 compared = std::min<u32>(spelling.size(), sizeof(u32));
    const u64 wanted = gx_load_bytes(as_text(spelling).p, compared);
    const u64 mask = (u64{1} << 8 * compared) - 1;
    const Cells local = cells;
    for (std::size_t row = 0; row < local.rows; ++row) {
      const u64 head = load_unaligned<u32>(local.bytes + quotes + local.starts[row]) & mask;
      if (((head ^ wanted) | (local.sizes[row] ^ size)) == 0) doubts_[row] = 1;
    }
  };
  doubt(0);
  if (has_quotes_) doubt(1);
}

void CsvParser::parse_doubtful(const Cells& cells, const Field& field, InputArrays to, Arena& arena) {
  for_each_set(doubts_, cells.rows, [&](std::size_t row) {
    const csv::Cell cell = csv::Cell::of({cells.bytes + cells.starts[row], cells.sizes[row]}, layout_->dialect.quote);
    const std::optional<csv::CellValue> value =
        csv::convert_cell(cell, *field.column, field.style, layout_->dialect, arena);
    store(value.value_or(csv::CellValue{}), field.kind, to, row);
    if (!value) needs_slow_path_[row] = 1;
  });
}

void CsvParser::parse(std::size_t rows, std::span<const InputArrays> inputs, u8* alive, Arena& arena) {
  run_inputs_.assign(inputs.begin(), inputs.end());
  for (std::size_t done = 0; done < rows; done += run_rows) {
    parse_run(std::min(run_rows, rows - done), run_inputs_, alive + done, arena);
    for (std::size_t i = 0; i < run_inputs_.size(); ++i) {
      const Kind kind = i < fields_.size() ? fields_[i].kind : Kind::i64;
      run_inputs_[i] = {run_inputs_[i].valid + run_rows,
                        static_cast<char*>(run_inputs_[i].values) + run_rows * element_size(kind)};
    }
  }
}

void CsvParser::parse_run(std::size_t rows, std::span<const InputArrays> inputs, u8* alive, Arena& arena) {
  const u64 first_origin = piece_->first_origin;
  auto* origins = static_cast<u64*>(inputs.back().values);
  if (find_regular_rows(rows)) {
    const u32* row_offsets = starts_of(0, round_up(rows, run_step));
    for (std::size_t row = 0; row < rows; ++row) origins[row] = first_origin + row_offsets[row];
    for (std::size_t i = 0; i < fields_.size(); ++i) {
      const u32 position = layout_->positions[fields_[i].index];
      if (position == CsvLayout::absent) {
        repeat_constant(fields_[i], round_up(rows, run_step), inputs[i], arena);
        continue;
      }
      const Cells cells = cells_of(position, round_up(rows, run_step));
      if (parse_plain(cells, fields_[i], inputs[i], arena)) parse_doubtful(cells, fields_[i], inputs[i], arena);
    }
  }
  std::fill_n(inputs.back().valid, rows, 1);

  for_each_set(needs_slow_path_, rows, [&](std::size_t row) {
    const u32 offset = starts_[row_starts_[row]];
    const std::vector<csv::CellValue>* values = slow_path_.decide(*piece_, offset, arena);
    origins[row] = first_origin + offset;
    alive[row] = values != nullptr ? 1 : 0;
    for (std::size_t i = 0; i < fields_.size(); ++i)
      store(values != nullptr ? (*values)[i] : csv::CellValue{}, fields_[i].kind, inputs[i], row);
  });
}

}  // namespace graphynx::cpu
