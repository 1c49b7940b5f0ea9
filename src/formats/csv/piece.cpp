#include "formats/csv/piece.hpp"

#include <algorithm>

#include "formats/csv/record.hpp"

namespace graphynx {

const csv::OddRecord* detail::CsvPiece::odd_record_at(u32 offset) const {
  const auto found = std::ranges::lower_bound(odd, offset, {}, &csv::OddRecord::offset);
  return found != odd.end() && found->offset == offset ? &*found : nullptr;
}

csv::LineMark detail::CsvPiece::mark_before(u32 offset) const {
  const auto after = std::ranges::upper_bound(line_marks, offset, {}, &csv::LineMark::offset);
  return after == line_marks.begin() ? csv::LineMark{0, 0} : after[-1];
}

u64 detail::CsvPiece::line_at(u32 offset) const {
  const csv::LineMark mark = mark_before(offset);
  return first_line + mark.lines + csv::count_byte(text().substr(mark.offset, offset - mark.offset), dialect().newline);
}

std::string_view detail::CsvPiece::record_at(u32 offset) const {
  if (const csv::OddRecord* record = odd_record_at(offset)) return text().substr(offset, record->size);
  const std::string_view rest = text().substr(offset);
  const std::string_view line = rest.substr(0, rest.find(dialect().newline) + 1);
  if (line.find(dialect().quote) == std::string_view::npos) return line;
  return rest.substr(0, csv::scan_record(rest, true, dialect(), nullptr).size);
}

csv::OddRecordsHidden::OddRecordsHidden(Piece& piece, std::span<const OddRecord> records) {
  const char quote = piece.dialect().quote;
  const char newline = piece.dialect().newline;
  for (const OddRecord& record : records) {
    const std::span<char> bytes = hidden_.emplace_back(piece.bytes.subspan(record.offset, record.size));
    originals_.append(bytes.data(), bytes.size());
    for (char& byte : bytes) byte = byte == quote || byte == newline ? '\0' : byte;
    bytes.back() = newline;
  }
}

csv::OddRecordsHidden::~OddRecordsHidden() {
  const char* original = originals_.data();
  for (const std::span<char> bytes : hidden_) {
    std::copy_n(original, bytes.size(), bytes.data());
    original += bytes.size();
  }
}

}  // namespace graphynx
