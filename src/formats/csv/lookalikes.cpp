#include "formats/csv/lookalikes.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/errors.hpp"
#include "formats/csv/sample.hpp"

namespace graphynx::csv {
namespace {

void add_lines_like(std::string_view line, std::string_view text, std::vector<u32>& offsets) {
  for (std::size_t at = 0; (at = find_line_ending(text, line, at)) != std::string_view::npos; ++at) {
    std::string_view before = text.substr(0, at);
    if (before.ends_with(byte_order_mark)) before.remove_suffix(byte_order_mark.size());
    if (before.empty() || before.back() == '\n' || before.back() == '\r')
      offsets.push_back(static_cast<u32>(before.size()));
  }
}

// A name where a number must be sends its line to the host anyway.
bool trips_on_header(const Read& read, const Piece& piece) {
  const CsvLayout& layout = *piece.file->layout;
  if (piece.file->header_rows != 1 || piece.file->lines_skipped_before_data != 0 || layout.doubts_repeats ||
      layout.dialect.nulls)
    return false;
  return std::ranges::any_of(read.fields, [&](const Read::Field& field) {
    const u32 position = layout.positions[field.position];
    return piece.source->columns[field.position].type.is_number() && position < layout.header.size() &&
           layout.header.size() == layout.named_fields && look_of(layout.header[position]) == Look::text;
  });
}

// The piece then ends before that record.
void refuse_repeat(Piece& piece, u32 row, u32 offset) {
  piece.failure = std::make_exception_ptr(DataError(
      fmt::format("{}:{}: {} may be a value or the header again", piece.file->name(), piece.line_at(offset),
                  quote(without_line_end(piece.record_at(offset)))),
      "add `repeated_header: skip` or `repeated_header: keep` to the read step, or `header: false` if it has none"));
  piece.rows = row;
  piece.bytes = piece.bytes.first(offset);
  std::erase_if(piece.odd, [&](const OddRecord& record) { return record.offset >= offset; });
}

}  // namespace

void flag_lookalikes(Piece& piece, bool may_have_quotes, const Read* read) {
  const CsvLayout& layout = *piece.file->layout;
  std::vector<u32> offsets;
  const bool seeks_header = read == nullptr || !trips_on_header(*read, piece);
  for (const std::string& line : layout.repeatable_lines) {
    // Delimiters alone are odd already.
    if (line.find_first_not_of(layout.dialect.delimiter) == std::string::npos) continue;
    if (seeks_header && (may_have_quotes || line.find(layout.dialect.quote) == std::string::npos))
      add_lines_like(line, piece.text(), offsets);
  }
  for (std::size_t at = 0; layout.has_comments && layout.dialect.comment != 0 &&
                           (at = piece.text().find(layout.dialect.comment, at)) != std::string_view::npos;
       ++at) {
    if (at == 0 || piece.bytes[at - 1] == layout.dialect.newline) offsets.push_back(static_cast<u32>(at));
  }
  std::ranges::sort(offsets);

  // A line inside a quoted cell is no record, so the records are walked.
  std::vector<OddRecord> found;
  u32 row = 0;
  u32 at = 0;
  for (const u32 offset : offsets) {
    for (; at < offset; ++row) at += static_cast<u32>(piece.record_at(at).size());
    if (at != offset) continue;
    if (layout.doubts_repeats && piece.bytes[at] != layout.dialect.comment) {
      refuse_repeat(piece, row, at);
      break;
    }
    if (piece.odd_record_at(at) == nullptr && (found.empty() || found.back().offset != at))
      found.push_back({row, at, static_cast<u32>(piece.record_at(at).size()), false});
  }
  const auto middle = piece.odd.insert(piece.odd.end(), found.begin(), found.end());
  std::ranges::inplace_merge(piece.odd, middle, {}, &OddRecord::offset);
}

}  // namespace graphynx::csv
