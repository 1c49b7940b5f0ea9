#include "formats/csv/first_lines.hpp"

#include <algorithm>

#include "formats/csv/framer.hpp"

namespace graphynx::csv {
namespace {

constexpr std::size_t least_head_lines = 24;

bool may_part_cells(char byte) { return std::string_view(",;|\t \r\n").find(byte) != std::string_view::npos; }

// The first after `open` that is not doubled, or else the size.
std::size_t closing_quote(std::string_view bytes, std::size_t open) {
  const char quote = bytes[open];
  std::size_t at = bytes.find(quote, open + 1);
  while (at < bytes.size() - 1 && bytes[at + 1] == quote) at = bytes.find(quote, at + 2);
  return std::min(at, bytes.size());
}

// Where the quoted cell starts that the bytes end in, if its record is at least half of them.
std::optional<std::size_t> open_quote_of_long_record(std::string_view bytes, char quote) {
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    if ((bytes[at] == '\n' || bytes[at] == '\r') && at >= bytes.size() / 2) break;
    if (bytes[at] != quote || (at != 0 && !may_part_cells(bytes[at - 1]))) continue;
    const std::size_t close = closing_quote(bytes, at);
    if (close == bytes.size()) return at;
    at = close;
  }
  return {};
}

// Nothing if the quote is a stray.
std::optional<std::size_t> end_of_cell(FileHead& head, std::size_t open, std::size_t most_bytes) {
  std::size_t end = closing_quote(head.rest(), open) + 1;
  while (end >= head.rest().size() && end - open <= most_bytes && head.grow())
    end = closing_quote(head.rest(), open) + 1;
  const std::string_view bytes = head.rest();
  const bool closes = end < bytes.size() ? may_part_cells(bytes[end]) : end == bytes.size();
  return closes && end - open <= most_bytes ? std::optional(end) : std::nullopt;
}

std::size_t size_of_enough_lines(FileHead& head, const ReadOptions& options) {
  for (std::size_t size = least_head_bytes;; size *= 2) {
    if (head.rest().size() < size) head.grow();
    const std::string_view lines = head.rest().substr(0, size);
    const bool has_enough = std::max(count_byte(lines, '\n'), count_byte(lines, '\r')) >= least_head_lines &&
                            lines.find_first_not_of(" \t\r\n") < size / 2;
    if (has_enough || (lines.size() < size && head.is_all()) || size > options.max_record_bytes) return lines.size();
  }
}

}  // namespace

std::string_view first_lines(FileHead& head, const ReadOptions& options) {
  std::size_t size = size_of_enough_lines(head, options);
  // If most of the sample were in a cell that is cut off, the lines of that cell would pass for the table.
  while (size < 2 * options.max_record_bytes) {
    const auto open = open_quote_of_long_record(head.rest().substr(0, size), options.quote.value_or('"'));
    const auto end = open ? end_of_cell(head, *open, options.max_record_bytes) : std::nullopt;
    if (!end) break;
    size = std::max(*end + least_head_bytes, size + size / 4);
    if (head.rest().size() < size) head.grow();
  }
  return head.rest().substr(0, size);
}

}  // namespace graphynx::csv
