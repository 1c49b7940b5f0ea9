#include "formats/csv/writer.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <deque>
#include <utility>

#include "base/buffer.hpp"
#include "columns/value_text.hpp"
#include "columns/vector_access.hpp"
#include "formats/csv/repeated_header.hpp"

namespace graphynx::csv {
namespace {

constexpr std::size_t block_rows = 128;

std::size_t most_bytes_for(std::size_t text_size) { return 2 * text_size + 2; }

char* put_text(std::string_view text, char delimiter, char* out, bool& has_quotes) {
  u8 needs_quotes = text.empty() ? 1 : 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    out[i] = c;
    needs_quotes |= static_cast<u8>((c == delimiter) | (c == '"') | (c == '\n') | (c == '\r'));
  }
  if (needs_quotes == 0) return out + text.size();
  has_quotes = true;
  *out++ = '"';
  for (const char c : text) {
    if (c == '"') *out++ = '"';
    *out++ = c;
  }
  *out = '"';
  return out + 1;
}

struct Spelling {
  char bytes[max_formatted_size - 1];
  u8 size;
};

// One cell of each row in a block. Values are spelled a column at a time, which keeps branches predictable.
struct Lane {
  const Vector* column;
  std::size_t element;
  // Null for text.
  Spelling* spellings;
  GxText* texts = nullptr;

  void spell(std::size_t first, std::size_t rows) const {
    u64 words[block_rows];
    load_words(*column, first, rows, words, element);
    const DType& type = column->dtype;
    // They are slow to spell, and often come in runs.
    const bool is_temporal = column->dtype.is_temporal();
    for (std::size_t row = 0; row < rows; ++row) {
      char* const text = reinterpret_cast<char*>(&spellings[row]);
      if (is_temporal && row != 0 && words[row] == words[row - 1]) {
        spellings[row] = spellings[row - 1];
      } else {
        spellings[row].size = static_cast<u8>(format_word(type, words[row], text) - text);
      }
    }
    for (std::size_t row = 0; column->valid != nullptr && row < rows; ++row)
      spellings[row].size *= column->valid[first + row];
  }
};

// Respells the few rows that would not read back the same.
class RowGuard {
 public:
  RowGuard(std::size_t fields, char delimiter, std::string_view header, bool is_all_text)
      : delimiter_(delimiter), header_(header), fields_(fields) {
    if (!is_all_text || fields == 1 || header.empty()) return;
    names_ = sorted_names(header);
    // Padding or an empty name may come first.
    for (unsigned byte = 0; byte < may_start_name_.size(); ++byte) may_start_name_[byte] = byte <= ' ' || byte >= 0x80;
    may_start_name_[static_cast<u8>(delimiter)] = true;
    for (const std::string& name : names_) {
      const u8 first = name.empty() ? 0 : static_cast<u8>(name[0]);
      may_start_name_[first] = may_start_name_[first & ~0x20U] = true;
    }
  }

  // There is room for two more bytes in each cell. Returns the row's new end.
  char* guard(char* start, char* end, bool has_quotes) const {
    const auto size = static_cast<std::size_t>(end - start);
    if (!has_quotes && size != fields_ && size != header_.size() && !may_start_name_[static_cast<u8>(*start)])
        [[likely]]
      return end;
    const std::optional<std::string> safe = respelt({start, size});
    return safe ? std::ranges::copy(*safe, start).out : end;
  }

 private:
  std::vector<std::string> sorted_names(std::string_view line) const {
    std::vector<Cell> cells;
    scan_record(line, true, written_dialect(delimiter_), &cells);
    std::vector<std::string> names;
    names.reserve(cells.size());
    for (const Cell& cell : cells) names.push_back(folded_name(cell.content));
    std::ranges::sort(names);
    return names;
  }

  // The reader knows a header in any case and order.
  bool is_made_of_names(std::string_view row) const {
    return !names_.empty() && std::ranges::binary_search(names_, folded_name(row.substr(0, row.find(delimiter_)))) &&
           row.find('"') == std::string_view::npos && sorted_names(row) == names_;
  }

  std::optional<std::string> respelt(std::string_view row) const {
    if (fields_ > 1 && row.size() == fields_) return empty_row(static_cast<u32>(fields_), delimiter_) + "\r\n";
    if (row == header_ || is_made_of_names(row)) {
      bool is_first = true;
      return requoted(row, delimiter_, [&](std::string_view) { return std::exchange(is_first, false); });
    }
    if (!may_lack_quoting(delimiter_) || row.find_first_of("\r\n") + 1 == row.size() ||
        !are_lines_of(row, static_cast<u32>(fields_), delimiter_))
      return {};
    return requoted(row, delimiter_, [](std::string_view cell) { return !cell.empty(); });
  }

  char delimiter_;
  std::string_view header_;
  std::size_t fields_;
  // Empty unless a row could be made of them.
  std::vector<std::string> names_;
  std::array<bool, 256> may_start_name_{};
};

}  // namespace

CsvDialect written_dialect(char delimiter) { return {.delimiter = delimiter, .max_record_bytes = ~std::size_t{0}}; }

std::string requoted(std::string_view records, char delimiter, const std::function<bool(std::string_view)>& picks) {
  const CsvDialect dialect = written_dialect(delimiter);
  std::string out;
  for (std::vector<Cell> cells; !records.empty(); out.back() = '\n') {
    records.remove_prefix(scan_record(records, true, dialect, &cells).size);
    for (const Cell& cell : cells) {
      const std::string_view mark = cell.is_quoted || picks(cell.content) ? "\"" : "";
      out.append(mark).append(cell.content).append(mark) += delimiter;
    }
  }
  return out;
}

void append_rows(std::string& out, const Chunk& table, std::span<const std::size_t> columns, char delimiter,
                 std::string_view header) {
  std::vector<Lane> lanes;
  std::deque<Vector> formatted_lists;
  for (const std::size_t index : columns) {
    const Vector& given = table.columns[index];
    const Vector& column = given.dtype == DType::list
                               ? formatted_lists.emplace_back(to_vector(formatted_as_text(to_column(given))))
                               : given;
    for (std::size_t element = 0; element < column.width; ++element) lanes.push_back({&column, element, nullptr});
  }
  const Buffer<Spelling> spellings(lanes.size() * block_rows);
  const Buffer<GxText> texts(lanes.size() * block_rows);
  for (std::size_t i = 0; i < lanes.size(); ++i) {
    lanes[i].spellings = lanes[i].column->dtype == DType::text ? nullptr : &spellings[i * block_rows];
    lanes[i].texts = &texts[i * block_rows];
  }
  const bool may_spell_delimiter = std::string_view(",;|\t ").find(delimiter) == std::string_view::npos;
  const bool is_all_text = std::ranges::all_of(lanes, [](const Lane& lane) { return lane.spellings == nullptr; });
  const RowGuard guard(lanes.size(), delimiter, header, is_all_text);

  Buffer<char> block;
  for (std::size_t first = 0; first < table.rows; first += block_rows) {
    const std::size_t rows = std::min(block_rows, table.rows - first);
    std::size_t most_bytes = rows * lanes.size() * (max_formatted_size + 5);
    for (const Lane& lane : lanes) {
      if (lane.spellings != nullptr) {
        lane.spell(first, rows);
      } else {
        load_texts(*lane.column, first, rows, lane.texts);
        for (const GxText text : std::span(lane.texts, rows)) most_bytes += 2 * std::size_t{text.n};
      }
    }
    char* at = block.reserve(most_bytes);
    for (std::size_t row = 0; row < rows; ++row) {
      char* const start = at;
      bool has_quotes = false;
      for (const Lane& lane : lanes) {
        if (lane.spellings == nullptr) {
          if (lane.column->is_valid(first + row)) at = put_text(as_view(lane.texts[row]), delimiter, at, has_quotes);
        } else if (const Spelling& spelling = lane.spellings[row]; may_spell_delimiter && spelling.size != 0) {
          at = put_text({spelling.bytes, spelling.size}, delimiter, at, has_quotes);
        } else {
          std::memcpy(at, &spelling, sizeof spelling);
          at += spelling.size;
        }
        *at++ = delimiter;
      }
      at[-1] = '\n';
      at = guard.guard(start, at, has_quotes);
    }
    const auto size = static_cast<std::size_t>(at - block.data());
    if (first == 0) out.reserve(out.size() + std::min(size * table.rows / rows * 9 / 8, size + (std::size_t{4} << 20)));
    out.append(block.data(), size);
  }
}

void append_cell(std::string& out, std::string_view cell, char delimiter) {
  const std::size_t start = out.size();
  out.resize(start + most_bytes_for(cell.size()));
  bool has_quotes = false;
  out.resize(cell.empty() ? start
                          : static_cast<std::size_t>(put_text(cell, delimiter, &out[start], has_quotes) - out.data()));
  out += delimiter;
}

bool looks_like_formula(std::string_view cell) {
  const std::size_t first = cell.find_first_not_of(' ');
  return first != std::string_view::npos && std::string_view("=+-@\t\r").find(cell[first]) != std::string_view::npos;
}

Table with_formulas_defused(Table table) {
  for (Column& column : table.columns) {
    if (column.dtype != DType::text) continue;
    Column safe(DType::text);
    for (std::size_t row = 0; row < table.rows; ++row) {
      const std::string_view text = column.text(row);
      safe.append_text(looks_like_formula(text) ? std::string_view("'" + std::string(text)) : text,
                       column.valid[row] != 0);
    }
    column = std::move(safe);
  }
  return table;
}

std::string header_line(std::vector<std::string> names, const WriteOptions& options) {
  std::string out;
  if (!options.header) return out;
  for (std::string& name : names)
    append_cell(out, options.spreadsheet && looks_like_formula(name) ? name.insert(0, "'") : name, *options.delimiter);
  out.back() = '\n';
  return out;
}

}  // namespace graphynx::csv
