#include "backends/cpu/csv_parser.hpp"

#include <fast_float/fast_float.h>

#include <algorithm>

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

void store(const csv::CellValue& value, const DType& type, InputArrays to, std::size_t row) {
  to.valid[row] = value.is_valid ? 1 : 0;
  set_element(kind_of(type), to.values, row, value.word, as_text(value.text));
}

template <class T>
void parse_floats(const Cells& cells, InputArrays to, u8* doubts) {
  parse_decimals(cells, sizeof(T) == sizeof(f32), to, doubts);
  // Long numbers and exponents. JSON's grammar leaves out the spellings that need a decision: `007`, `+1`, `nan`.
  constexpr fast_float::parse_options plain(fast_float::chars_format::json);
  for_each_set(doubts, cells.rows, [&](std::size_t row) {
    const char* begin = cells.bytes + cells.starts[row];
    const char* end = begin + cells.sizes[row];
    T& value = static_cast<T*>(to.values)[row];
    const auto result = fast_float::from_chars_advanced(begin, end, value, plain);
    doubts[row] = result.ptr != end || result.ec != std::errc() || std::fabs(value) >= 0x1p53;
  });
}

void parse_texts(const Cells& cells, char quote, InputArrays to, Arena& arena) {
  auto* texts = static_cast<GxText*>(to.values);
  const Cells local = cells;
  for (std::size_t row = 0; row < local.rows; ++row) {
    const std::string_view field(local.bytes + local.starts[row], local.sizes[row]);
    texts[row] = as_text(*field.data() == quote ? csv::text_of(csv::Cell::of(field, quote), quote, arena) : field);
  }
  for (std::size_t row = 0; row < local.rows; ++row) to.valid[row] = local.sizes[row] != 0;
}

}  // namespace

void CsvParser::start(csv::Piece& piece) {
  piece_ = &piece;
  next_odd_ = 0;
  const csv::OddRecordsHidden hidden(piece);
  constexpr std::size_t spare = 66;
  constexpr std::size_t step = 16 << 10;
  find_fields(piece.text(), source_.dialect, starts_.reserve(round_up(piece.bytes.size() + spare, step)),
              row_starts_.reserve(round_up(piece.rows + spare, step)));
}

// An irregular row borrows the fields of a regular one, so that the column loops need not know of it.
bool CsvParser::find_regular_rows(std::size_t first, std::size_t rows) {
  const u32* row_starts = &row_starts_[first];
  const auto fields = static_cast<u32>(source_.columns.size());
  for (std::size_t row = 0; row < rows; ++row) {
    first_fields_[row] = row_starts[row];
    needs_side_road_[row] = row_starts[row + 1] - row_starts[row] != fields;
  }
  for (; next_odd_ < piece_->odd.size() && piece_->odd[next_odd_].row < first + rows; ++next_odd_) {
    needs_side_road_[piece_->odd[next_odd_].row - first] = 1;
  }
  const auto regular =
      static_cast<std::size_t>(std::find(needs_side_road_, needs_side_road_ + rows, 0) - needs_side_road_);
  if (regular == rows) return false;
  for_each_set(needs_side_road_, rows, [&](std::size_t row) { first_fields_[row] = first_fields_[regular]; });
  return true;
}

Cells CsvParser::cells_of(u32 position, std::size_t rows) {
  const u32* starts = &starts_[position];
  const char* bytes = piece_->bytes.data();
  u64 bounds[run_rows];
#pragma GCC unroll 4
  for (std::size_t row = 0; row < rows; ++row) bounds[row] = load_unaligned<u64>(starts + first_fields_[row]);
  for (std::size_t row = 0; row < rows; ++row) {
    cell_starts_[row] = static_cast<u32>(bounds[row]);
    cell_sizes_[row] = static_cast<u32>(bounds[row] >> 32) - static_cast<u32>(bounds[row]) - 1;
  }
  if (position + 1 == source_.columns.size()) {
    for (std::size_t row = 0; row < rows; ++row) {
      const u32 size = cell_sizes_[row];
      cell_sizes_[row] = size - (size != 0 && bytes[cell_starts_[row] + size - 1] == '\r' ? 1 : 0);
    }
  }
  return {bytes, cell_starts_, cell_sizes_, rows};
}

void CsvParser::parse_plain(const Cells& cells, const SourceColumn& column, InputArrays to, Arena& arena) {
  const DType& type = column.type;
  if (type.is_integer()) {
    parse_integers(cells, range_of(type), column.latitude != Latitude::guessed, to, doubts_);
  } else if (type.is_temporal()) {
    parse_instants(cells, type == DType::timestamp, to, doubts_);
  } else if (type == DType::f64) {
    parse_floats<f64>(cells, to, doubts_);
  } else if (type == DType::f32) {
    parse_floats<f32>(cells, to, doubts_);
  } else if (type == DType::text && !piece_->has_bad_utf8) {
    parse_texts(cells, source_.dialect.quote, to, arena);
    std::fill_n(doubts_, cells.rows, 0);
  } else {
    std::fill_n(doubts_, cells.rows, 1);
  }
  if (!source_.dialect.nulls) return;
  for (const std::string& null : *source_.dialect.nulls) {
    for (std::size_t row = 0; row < cells.rows; ++row) {
      const csv::Cell cell = csv::Cell::of({cells.bytes + cells.starts[row], cells.sizes[row]}, source_.dialect.quote);
      if (cell.content == null) doubts_[row] = 1;
    }
  }
}

void CsvParser::parse_doubtful(const Cells& cells, const SourceColumn& column, InputArrays to, Arena& arena) {
  for_each_set(doubts_, cells.rows, [&](std::size_t row) {
    const csv::Cell cell = csv::Cell::of({cells.bytes + cells.starts[row], cells.sizes[row]}, source_.dialect.quote);
    const std::optional<csv::CellValue> value = csv::convert_cell(cell, column, source_.dialect, arena);
    store(value.value_or(csv::CellValue{}), column.type, to, row);
    if (!value) needs_side_road_[row] = 1;
  });
}

void CsvParser::parse(std::size_t first, std::size_t rows, std::span<const InputArrays> inputs, u8* alive,
                      Arena& arena) {
  run_inputs_.assign(inputs.begin(), inputs.end());
  for (std::size_t done = 0; done < rows; done += run_rows) {
    parse_run(first + done, std::min(run_rows, rows - done), run_inputs_, alive + done, arena);
    for (std::size_t i = 0; i < run_inputs_.size(); ++i) {
      const Kind kind = i < read_.fields.size() ? kind_of(source_.columns[read_.fields[i].position].type) : Kind::i64;
      run_inputs_[i] = {run_inputs_[i].valid + run_rows,
                        static_cast<char*>(run_inputs_[i].values) + run_rows * element_size(kind)};
    }
  }
}

void CsvParser::parse_run(std::size_t first, std::size_t rows, std::span<const InputArrays> inputs, u8* alive,
                          Arena& arena) {
  if (find_regular_rows(first, rows)) {
    for (std::size_t i = 0; i < read_.fields.size(); ++i) {
      const SourceColumn& column = source_.columns[read_.fields[i].position];
      const Cells cells = cells_of(read_.fields[i].position, rows);
      parse_plain(cells, column, inputs[i], arena);
      parse_doubtful(cells, column, inputs[i], arena);
    }
  }
  auto* origins = static_cast<u64*>(inputs.back().values);
  const u64 first_origin = piece_->first_origin;
  for (std::size_t row = 0; row < rows; ++row) origins[row] = first_origin + starts_[row_starts_[first + row]];
  std::fill_n(inputs.back().valid, rows, 1);

  for_each_set(needs_side_road_, rows, [&](std::size_t row) {
    const std::vector<csv::CellValue>* values = side_road_.decide(*piece_, starts_[row_starts_[first + row]], arena);
    alive[row] = values != nullptr ? 1 : 0;
    for (std::size_t i = 0; i < read_.fields.size(); ++i) {
      store(values != nullptr ? (*values)[i] : csv::CellValue{}, source_.columns[read_.fields[i].position].type,
            inputs[i], row);
    }
  });
}

}  // namespace graphynx::cpu
