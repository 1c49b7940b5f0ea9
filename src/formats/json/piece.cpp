#include "formats/json/piece.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <graphynx/error.hpp>

#include "formats/csv/framer.hpp"
#include "formats/json/extent.hpp"

namespace graphynx::json {

void Piece::pad() {
  bytes.reserve(bytes.size() + padding);
  std::fill_n(bytes.data() + bytes.size(), padding, ' ');
  text = {bytes.data(), bytes.size()};
}

void Piece::refuse_damage(const SourceFile& source_file) const {
  if (!damage) return;
  throw DataError(fmt::format("{}:{}: {}", source_file.name(), first_line() + damage->line, damage->problem),
                  damage->hint);
}

std::size_t Splitter::split_lines(Piece& piece, bool is_last) const {
  const std::string_view text = piece.text;
  const char newline = file_.layout->dialect.newline;
  std::size_t at = 0;
  for (; at < text.size(); ++piece.lines) {
    const std::size_t end = std::min(text.find(newline, at), text.size());
    if (end == text.size() && !is_last) break;
    std::string_view line = text.substr(at, end - at);
    if (text[at] != '{') {
      line = after_space(line);
      // Files that were joined have a byte order mark each.
      if (line.starts_with("\uFEFF")) line.remove_prefix(3);
    }
    if (line.ends_with('\r')) line.remove_suffix(1);
    if (!line.empty())
      piece.records.push_back(
          {static_cast<u32>(line.data() - text.data()), static_cast<u32>(line.size()), piece.lines});
    at = std::min(end + 1, text.size());
  }
  return at;
}

std::size_t Splitter::split_values(Piece& piece, bool is_last) {
  constexpr const char* cut_short = "the file is damaged or cut short: fetch or write it again";
  const bool is_array = file_.json.framing == JsonLayout::Framing::array;
  // A word needs a byte after it to end, and the padding is blank.
  std::string_view rest(piece.text.data(), piece.text.size() + (is_last ? 1 : 0));
  const auto used = [&] { return std::min<std::size_t>(rest.data() - piece.text.data(), piece.text.size()); };
  const auto pass = [&](std::size_t bytes) {
    piece.lines += static_cast<u32>(csv::count_byte(rest.substr(0, bytes), '\n'));
    rest.remove_prefix(bytes);
  };
  const auto fail = [&](const char* problem, const char* hint) {
    piece.damage = {problem, hint, piece.lines};
    return used();
  };
  while (pass(rest.size() - after_space(rest).size()), !rest.empty()) {
    if (state_ == State::at_end)
      return fail("more follows the array that holds the rows", "put one array in a file, or an object on each line");
    if (state_ == State::among_records && (rest[0] == ',' || (is_array && rest[0] == ']'))) {
      if (rest[0] == ']') state_ = file_.json.depth == 0 ? State::at_end : State::after_array;
      rest.remove_prefix(1);
      continue;
    }
    const std::optional<std::size_t> size = size_of_value(rest, state_ == State::after_array ? file_.json.depth : 0);
    if (!size && is_last) return fail("a bracket or a quote that opens here is never closed", cut_short);
    if (!size) break;
    if (state_ == State::among_records)
      piece.records.push_back({static_cast<u32>(used()), static_cast<u32>(*size), piece.lines});
    if (state_ == State::after_array) state_ = State::at_end;
    pass(*size);
  }
  if (is_last && is_array && state_ != State::at_end)
    return fail("the file ends before its brackets are closed", cut_short);
  return used();
}

std::string_view Splitter::split(Piece& piece, bool is_last) {
  const std::size_t used =
      file_.json.framing == JsonLayout::Framing::lines ? split_lines(piece, is_last) : split_values(piece, is_last);
  const std::string_view rest = piece.text.substr(used);
  piece.text = piece.text.substr(0, used);

  const std::size_t limit = file_.layout->dialect.max_record_bytes;
  const auto too_long =
      std::ranges::find_if(piece.records, [&](const Piece::Record& each) { return each.size > limit; });
  if (too_long != piece.records.end() || (rest.size() > limit && !piece.damage)) {
    piece.damage = {fmt::format("this record is longer than {} bytes", limit),
                    "if it is not damaged, raise `max_record_bytes` in the read step",
                    too_long != piece.records.end() ? too_long->line : piece.lines};
    piece.records.erase(too_long, piece.records.end());
  }
  return rest;
}

}  // namespace graphynx::json
