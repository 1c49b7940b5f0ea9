#include "formats/csv/record.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/errors.hpp"
#include "core/portable.hpp"

namespace graphynx::csv {
namespace {

constexpr std::size_t none = std::string_view::npos;

// The first quote after `at` that is not doubled.
std::size_t find_closing_quote(std::string_view bytes, std::size_t at, char quote) {
  for (at = bytes.find(quote, at + 1); at != none; at = bytes.find(quote, at + 2)) {
    if (at + 1 == bytes.size() || bytes[at + 1] != quote) break;
  }
  return at;
}

std::size_t find_field_end(std::string_view bytes, std::size_t at, const CsvDialect& dialect) {
  for (; at + sizeof(u64) <= bytes.size(); at += sizeof(u64)) {
    const auto word = load_unaligned<u64>(&bytes[at]);
    const u64 ends = gx_bytes_equal(word, static_cast<u8>(dialect.delimiter)) |
                     gx_bytes_equal(word, static_cast<u8>(dialect.newline));
    if (ends != 0) return at + std::countr_zero(ends) / 8;
  }
  while (at < bytes.size() && bytes[at] != dialect.delimiter && bytes[at] != dialect.newline) ++at;
  return at;
}

}  // namespace

Record scan_record(std::string_view bytes, bool at_end_of_file, const CsvDialect& dialect, std::vector<Cell>* cells) {
  using enum Record::Status;
  // Looking no further than the limit keeps the answer the same however much is at hand.
  const bool is_cut = bytes.size() > dialect.max_record_bytes;
  bytes = bytes.substr(0, dialect.max_record_bytes);
  const bool is_all = at_end_of_file && !is_cut;
  const bool may_grow = !at_end_of_file && !is_cut;
  const auto ending_at = [&](Record::Status status, std::size_t line_end) -> Record {
    if (line_end < bytes.size()) return {status, line_end + 1};
    return is_all ? Record{status, bytes.size()} : Record{may_grow ? incomplete : too_long};
  };

  if (cells != nullptr) cells->clear();
  for (std::size_t start = 0;;) {
    std::size_t end = start;
    Cell cell;
    if (start < bytes.size() && bytes[start] == dialect.quote) {
      const std::size_t close = find_closing_quote(bytes, start, dialect.quote);
      end = close == none ? bytes.size() : close + 1;
      const bool has_return = end < bytes.size() && bytes[end] == '\r' && dialect.newline != '\r';
      end += has_return ? 1 : 0;
      if (end == bytes.size() && may_grow) return {incomplete};
      const bool closes = end == bytes.size()
                              ? close != none && is_all
                              : bytes[end] == dialect.newline || (bytes[end] == dialect.delimiter && !has_return);
      if (!closes) return ending_at(unclosed_quote, bytes.find(dialect.newline, start));
      cell = {bytes.substr(start + 1, close - start - 1), true};
    } else {
      end = find_field_end(bytes, start, dialect);
      cell.content = bytes.substr(start, end - start);
    }
    const bool is_last = end == bytes.size() || bytes[end] == dialect.newline;
    if (is_last && !cell.is_quoted && cell.content.ends_with('\r')) cell.content.remove_suffix(1);
    if (cells != nullptr) cells->push_back(cell);
    if (is_last) return ending_at(complete, end);
    start = end + 1;
  }
}

std::string_view without_line_end(std::string_view record, const CsvDialect& dialect) {
  if (record.ends_with(dialect.newline)) record.remove_suffix(1);
  if (record.ends_with('\r')) record.remove_suffix(1);
  return record;
}

bool is_blank(const std::vector<Cell>& cells) {
  return cells.size() == 1 && !cells[0].is_quoted && gx_strip_blanks(as_text(cells[0].content)).n == 0;
}

std::string_view text_of(const Cell& cell, char quote, Arena& arena) {
  std::string_view rest = cell.content;
  std::size_t found = cell.is_quoted ? rest.find(quote) : none;
  if (found == none) return rest;
  char* const text = arena.allocate(rest.size());
  std::size_t size = 0;
  for (; found != none; found = rest.find(quote)) {
    size += rest.copy(text + size, found + 1);
    rest.remove_prefix(std::min(found + 2, rest.size()));
  }
  return {text, size + rest.copy(text + size, rest.size())};
}

bool is_null(const Cell& cell, bool in_text_column, const CsvDialect& dialect) {
  const GxText bare = in_text_column ? as_text(cell.content) : gx_strip_blanks(as_text(cell.content));
  if (bare.n == 0) return !in_text_column || !cell.is_quoted;
  if (dialect.nulls) return std::ranges::find(*dialect.nulls, as_view(bare)) != dialect.nulls->end();
  return !in_text_column && gx_spells_null(bare);
}

void refuse_long_record(const SourceFile& file, u64 line, const CsvDialect& dialect) {
  throw DataError(
      fmt::format("{}:{}: this record is longer than {} bytes", file.name(), line, dialect.max_record_bytes),
      "if the file is CSV, raise `max_record_bytes` in the read step");
}

}  // namespace graphynx::csv
