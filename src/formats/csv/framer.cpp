#include "formats/csv/framer.hpp"

#include <bit>
#include <utility>

#include "formats/csv/record.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "formats/csv/framer.cpp"
#include <hwy/foreach_target.h>

#include "formats/csv/bitmasks-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace graphynx::HWY_NAMESPACE {
namespace {

std::size_t count_byte(std::string_view bytes, char byte) {
  const BlockTag d;
  const auto* data = reinterpret_cast<const u8*>(bytes.data());
  std::size_t count = 0;
  std::size_t at = 0;
  for (; at + hn::Lanes(d) <= bytes.size(); at += hn::Lanes(d)) {
    count += hn::CountTrue(d, hn::Eq(hn::LoadU(d, data + at), hn::Set(d, static_cast<u8>(byte))));
  }
  for (; at < bytes.size(); ++at) count += bytes[at] == byte ? 1 : 0;
  return count;
}

// The quotes of a block that neither start a field, end one, nor are doubled.
HWY_INLINE Bits stray_quotes(const char* block, bool starts_record, Bits quotes, Bits quoted, Bits newlines,
                             const CsvDialect& dialect) {
  const auto bounds = [&](char c) { return c == dialect.delimiter || c == dialect.newline || c == dialect.quote; };
  const Bits boundaries = bits_of(block, dialect.delimiter) | newlines | quotes;
  const Bits after_boundary = boundaries << 1 | (starts_record || bounds(block[-1]) ? 1 : 0);
  const Bits before_boundary = boundaries >> 1 | Bits{bounds(block[block_bytes])} << 63;
  const Bits before_line_end = bits_of(block + 1, '\r') & bits_of(block + 2, dialect.newline);
  return quotes & ((quoted & ~after_boundary) | (~quoted & ~before_boundary & ~before_line_end));
}

// Extends the frame by regular records. Returns false if it stopped at one that needs a careful look.
bool frame_regular(std::string_view bytes, const CsvDialect& dialect, csv::Frame& frame) {
  const char quote = dialect.quote;
  const char newline = dialect.newline;
  const std::size_t limit = dialect.max_record_bytes;
  const std::size_t start = frame.size;
  std::size_t record_start = start;
  u32 rows = 0;
  u64 quoted_lines = 0;
  u64 quoted_lines_pending = 0;
  Bits carry = 0;
  Bits non_ascii = 0;
  bool is_regular = true;

  for (std::size_t at = start; at < bytes.size() && is_regular; at += block_bytes) {
    const char* block = bytes.data() + at;
    const std::size_t room = record_start + limit - at;
    const Bits present = first_bits(std::min(bytes.size() - at, room));
    const Bits quotes = bits_of(block, quote) & present;
    Bits ends = bits_of(block, newline) & present;
    non_ascii |= non_ascii_bits(block) & present;
    is_regular = room > block_bytes;
    if (HWY_UNLIKELY((quotes | carry | quoted_lines_pending) != 0)) {
      const Bits quoted = quoted_bits(quotes, carry);
      const Bits strays = stray_quotes(block, at == start, quotes, quoted, ends, dialect);
      ends &= first_bits(std::countr_zero(strays));
      const Bits inner = ends & quoted;
      ends &= ~quoted;
      const Bits finished = first_bits(std::bit_width(ends));
      if (ends != 0) quoted_lines += std::exchange(quoted_lines_pending, 0) + std::popcount(inner & finished);
      quoted_lines_pending += std::popcount(inner & ~finished);
      carry = carry_of(quoted);
      is_regular = is_regular && strays == 0;
    }
    rows += std::popcount(ends);
    record_start = ends != 0 ? at + std::bit_width(ends) : record_start;
  }
  frame.size = record_start;
  frame.rows += rows;
  frame.lines += rows + quoted_lines;
  frame.has_non_ascii = frame.has_non_ascii || non_ascii != 0;
  frame.rest_is_in_quotes = carry != 0;
  return is_regular;
}

}  // namespace
}  // namespace graphynx::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace graphynx {
namespace {
HWY_EXPORT(count_byte);
HWY_EXPORT(frame_regular);
}  // namespace

std::size_t csv::count_byte(std::string_view bytes, char byte) { return HWY_DYNAMIC_DISPATCH(count_byte)(bytes, byte); }

csv::Frame csv::frame_records(std::string_view bytes, bool at_end_of_file, const CsvDialect& dialect) {
  Frame frame;
  for (;;) {
    const bool is_regular = HWY_DYNAMIC_DISPATCH(frame_regular)(bytes, dialect, frame);
    if (frame.size == bytes.size() || (is_regular && !at_end_of_file)) return frame;
    const Record record = scan_record(bytes.substr(frame.size), at_end_of_file, dialect, nullptr);
    frame.rest_is_too_long = record.status == Record::Status::too_long;
    if (record.size == 0) return frame;
    frame.odd.push_back({frame.rows++, static_cast<u32>(frame.size), static_cast<u32>(record.size),
                         record.status == Record::Status::unclosed_quote});
    frame.lines += count_byte(bytes.substr(frame.size, record.size), dialect.newline);
    frame.size += record.size;
  }
}

std::size_t csv::guess_record_start(std::string_view bytes, const CsvDialect& dialect) {
  constexpr std::size_t none = std::string_view::npos;
  constexpr std::size_t look_ahead = 8192;
  const auto separates = [&](char c) { return c == dialect.delimiter || c == dialect.newline || c == '\r'; };
  std::size_t line_end = bytes.find(dialect.newline);
  if (line_end == none) return bytes.size();
  // If the next quotes look like the end of a field, that line end was inside it.
  const std::string_view near = bytes.substr(0, line_end + look_ahead);
  for (std::size_t at = near.find(dialect.quote, line_end); at != none; at = near.find(dialect.quote, at)) {
    const std::size_t first = at;
    at = near.find_first_not_of(dialect.quote, first);
    if (at == none) break;
    if (first < line_end || (at - first) % 2 == 0) continue;
    const bool opens = separates(near[first - 1]);
    if (opens || !separates(near[at])) break;
    const std::size_t next = bytes.find(dialect.newline, at);
    if (next == none) break;
    line_end = next;
  }
  return line_end + 1;
}

}  // namespace graphynx
#endif
