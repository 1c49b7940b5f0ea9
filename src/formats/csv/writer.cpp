#include "formats/csv/writer.hpp"

#include <algorithm>

#include "core/buffer.hpp"
#include "core/spelling.hpp"

namespace graphynx::csv {
namespace {

constexpr std::size_t block_rows = 256;

std::size_t most_bytes_for(std::size_t text_size) { return 2 * text_size + 2; }

char* put_text(std::string_view text, char delimiter, char* out) {
  u8 needs_quotes = text.empty() ? 1 : 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    out[i] = c;
    needs_quotes |= static_cast<u8>((c == delimiter) | (c == '"') | (c == '\n') | (c == '\r'));
  }
  if (needs_quotes == 0) return out + text.size();
  *out++ = '"';
  for (const char c : text) {
    if (c == '"') *out++ = '"';
    *out++ = c;
  }
  *out = '"';
  return out + 1;
}

// One cell of each row in a block.
struct Lane {
  const Column* column;
  std::size_t element;
  DType::Id type;
  u64* words;
};

}  // namespace

void append_rows(std::string& out, const Table& table, std::span<const std::size_t> columns, char delimiter) {
  std::vector<Lane> lanes;
  for (const std::size_t index : columns) {
    const Column& column = table.columns[index];
    for (std::size_t element = 0; element < column.width; ++element)
      lanes.push_back({&column, element, column.dtype.id(), nullptr});
  }
  const Buffer<u64> words(lanes.size() * block_rows);
  for (std::size_t i = 0; i < lanes.size(); ++i) lanes[i].words = &words[i * block_rows];
  const bool may_spell_delimiter = std::string_view(",;|\t ").find(delimiter) == std::string_view::npos;

  Buffer<char> block;
  for (std::size_t first = 0; first < table.rows; first += block_rows) {
    const std::size_t rows = std::min(block_rows, table.rows - first);
    std::size_t most_bytes = rows * lanes.size() * (max_spelling_size + 3);
    for (const Lane& lane : lanes) {
      if (lane.type == DType::text) {
        most_bytes += most_bytes_for(lane.column->offsets[first + rows] - lane.column->offsets[first]);
      } else {
        load_words(*lane.column, first * lane.column->width + lane.element, lane.column->width, rows, lane.words);
      }
    }
    char* at = block.reserve(most_bytes);
    for (std::size_t row = 0; row < rows; ++row) {
      for (const Lane& lane : lanes) {
        if (lane.column->valid[first + row] == 0) {
        } else if (lane.type == DType::text) {
          at = put_text(lane.column->text(first + row), delimiter, at);
        } else if (may_spell_delimiter) {
          char spelling[max_spelling_size];
          at = put_text({spelling, spell_word(lane.type, lane.words[row], spelling)}, delimiter, at);
        } else {
          at = spell_word(lane.type, lane.words[row], at);
        }
        *at++ = delimiter;
      }
      at[-1] = '\n';
    }
    out.append(block.data(), at);
  }
}

void append_record(std::string& out, std::span<const std::string> cells, char delimiter) {
  for (const std::string& cell : cells) {
    const std::size_t start = out.size();
    out.resize(start + most_bytes_for(cell.size()));
    out.resize(cell.empty() ? start : static_cast<std::size_t>(put_text(cell, delimiter, &out[start]) - out.data()));
    out += delimiter;
  }
  out.back() = '\n';
}

}  // namespace graphynx::csv
