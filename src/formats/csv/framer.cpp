#include "formats/csv/framer.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <optional>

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
  const std::size_t left = bytes.size() - at;
  const auto is_wanted = hn::Eq(hn::LoadN(d, data + at, left), hn::Set(d, static_cast<u8>(byte)));
  return count + hn::CountTrue(d, hn::And(is_wanted, hn::FirstN(d, left)));
}

std::size_t find_line_ending(std::string_view bytes, std::string_view text, std::size_t from) {
  const std::size_t size = text.size();
  for (std::size_t at = from; at + size < bytes.size(); at += block_bytes) {
    const char* block = bytes.data() + at;
    Bits places = bits_of(block, text.front()) & bits_of(block + size - 1, text.back());
    if (HWY_LIKELY(places == 0)) continue;
    places &= (bits_of(block + size, '\n') | bits_of(block + size, '\r')) & first_bits(bytes.size() - size - at);
    for (; places != 0; places &= places - 1) {
      if (std::memcmp(block + std::countr_zero(places), text.data(), size) == 0) return at + std::countr_zero(places);
    }
  }
  return std::string_view::npos;
}

// Follows quotes from block to block, and finds the bytes at which their parity stops being right.
class QuoteChecker {
 public:
  explicit QuoteChecker(const CsvDialect& dialect) : delimiter_(dialect.delimiter), newline_(dialect.newline) {}

  // Whether blocks with no quote may go by unseen.
  bool is_idle() const { return (carry_ | after_close_) == 0; }
  void resume_after(char byte) { after_boundary_ = byte == delimiter_ || byte == newline_ ? 1 : 0; }

  // Returns the quoted bytes. A stray is a quote that opens inside a field, or the byte that goes on after one closes.
  HWY_INLINE Bits next(const char* block, Bits quotes, Bits newlines, Bits& strays) {
    const Bits quoted = quoted_bits(quotes, carry_);
    const Bits boundaries = bits_of(block, delimiter_) | newlines | quotes;
    const Bits closes = quotes & ~quoted;
    strays = (closes << 1 | after_close_) & ~boundaries;
    if (strays != 0) strays &= ~(bits_of(block, '\r') & bits_of(block + 1, newline_));
    strays |= quotes & quoted & ~(boundaries << 1 | after_boundary_);
    carry_ = carry_of(quoted);
    after_close_ = closes >> 63;
    after_boundary_ = boundaries >> 63;
    return quoted;
  }

 private:
  char delimiter_;
  char newline_;
  Bits carry_ = 0;
  Bits after_close_ = 0;
  Bits after_boundary_ = 1;
};

constexpr std::size_t stretch_bytes = 8 * block_bytes;
constexpr std::size_t mark_gap = 4 * stretch_bytes;

// The line ends of a block that are not the dialect's own.
HWY_INLINE Bits other_line_ends(const char* block, char newline) {
  if (newline == '\r') return bits_of(block, '\n');
  const Bits returns = bits_of(block, '\r');
  return returns == 0 ? 0 : returns & ~bits_of(block + 1, '\n');
}

// The newlines in `stretch_bytes`, unless there is a quote or another kind of line end. `seen` gathers the bits of the
// bytes.
HWY_INLINE std::optional<u32> count_plain_lines(const char* stretch, char quote, char newline,
                                                hn::Vec<BlockTag>& seen) {
  const BlockTag d;
  auto nearest_to_quote = hn::Set(d, 0xFF);
  auto nearest_to_other = nearest_to_quote;
  const auto other = hn::Set(d, static_cast<u8>(newline == '\n' ? '\r' : '\n'));
  std::size_t lines = 0;
#pragma GCC unroll 16
  for (std::size_t at = 0; at < stretch_bytes; at += hn::Lanes(d)) {
    const auto bytes = hn::LoadU(d, reinterpret_cast<const u8*>(stretch) + at);
    seen = hn::Or(seen, bytes);
    nearest_to_quote = hn::Min(nearest_to_quote, hn::Xor(bytes, hn::Set(d, static_cast<u8>(quote))));
    nearest_to_other = hn::Min(nearest_to_other, hn::Xor(bytes, other));
    lines += hn::CountTrue(d, hn::Eq(bytes, hn::Set(d, static_cast<u8>(newline))));
  }
  if (hn::AllFalse(d, hn::Eq(hn::Min(nearest_to_quote, nearest_to_other), hn::Zero(d)))) return lines;
  if (newline == '\r' || !hn::AllFalse(d, hn::Eq(nearest_to_quote, hn::Zero(d)))) return {};
  Bits lone_returns = 0;
  for (std::size_t at = 0; at < stretch_bytes; at += block_bytes)
    lone_returns |= bits_of(stretch + at, '\r') & ~bits_of(stretch + at + 1, '\n');
  return lone_returns == 0 ? std::optional<u32>(lines) : std::nullopt;
}

// Extends the frame by regular records. Returns false if it stopped at one that needs a careful look.
bool frame_regular(std::string_view bytes, const CsvDialect& dialect, csv::Frame& frame) {
  const BlockTag d;
  const char quote = dialect.quote;
  const char newline = dialect.newline;
  const std::size_t limit = dialect.max_record_bytes;
  QuoteChecker checker(dialect);
  std::size_t at = frame.size;
  std::size_t record_start = at;
  u32 rows = 0;
  u64 lines = 0;
  auto seen = hn::Zero(d);
  bool is_regular = true;
  Bits ever_quoted = 0;
  // Where quoting is in doubt, a cell of several lines may be several records.
  const bool doubts_quotes = dialect.unquoted_fields != 0;

  std::size_t next_mark = at + mark_gap;
  const auto mark = [&] {
    if (HWY_LIKELY(at < next_mark)) return;
    frame.marks.push_back({static_cast<u32>(at), static_cast<u32>(frame.lines + lines)});
    next_mark = at + mark_gap;
  };

  const auto take_block = [&](std::size_t size) HWY_ATTR __attribute__((always_inline)) {
    const char* block = bytes.data() + at;
    for (std::size_t i = 0; i < block_bytes; i += hn::Lanes(d))
      seen = hn::Or(seen, hn::LoadU(d, reinterpret_cast<const u8*>(block) + i));
    const Bits present = first_bits(size);
    const Bits newlines = bits_of(block, newline) & present;
    Bits strays = 0;
    const Bits quoted = checker.next(block, bits_of(block, quote) & present, newlines, strays);
    strays |= other_line_ends(block, newline) & ~quoted;
    if (HWY_UNLIKELY(doubts_quotes)) strays |= (newlines | other_line_ends(block, newline)) & quoted;
    ever_quoted |= quoted;
    Bits ends = newlines & ~quoted;
    if (HWY_UNLIKELY((strays & present) != 0)) {
      ends &= first_bits(std::countr_zero(strays));
      is_regular = false;
    }
    rows += std::popcount(ends);
    lines += std::popcount(newlines);
    record_start = std::max(record_start, (at + std::bit_width(ends)) & (0 - static_cast<std::size_t>(ends != 0)));
    at += size;
  };

  while (at < bytes.size() && is_regular) {
    // Most files have long stretches with no quote, whose newlines need only be counted.
    const std::size_t plain_start = at;
    const u32 rows_before = rows;
    const std::size_t plain_end = std::min(bytes.size(), record_start + limit - 1);
    for (; checker.is_idle() && at + stretch_bytes <= plain_end; at += stretch_bytes) {
      mark();
      const std::optional<u32> count = count_plain_lines(bytes.data() + at, quote, newline, seen);
      if (!count) break;
      rows += *count;
      lines += *count;
    }
    mark();
    if (rows != rows_before) record_start = bytes.rfind(newline, at - 1) + 1;
    if (at != plain_start) checker.resume_after(bytes[at - 1]);

    const std::size_t end = std::min(bytes.size(), at + 4 * stretch_bytes);
    const std::size_t safe_end = std::min(end, record_start + limit - 1);
    while (at + block_bytes <= safe_end && is_regular) take_block(block_bytes);
    if (at < end && is_regular) {
      const std::size_t room = record_start + limit - at;
      take_block(std::min({bytes.size() - at, room, block_bytes}));
      is_regular = is_regular && room > block_bytes;
    }
  }
  while (!frame.marks.empty() && frame.marks.back().offset > record_start) frame.marks.pop_back();
  frame.size = record_start;
  frame.rows += rows;
  frame.may_have_quotes = frame.may_have_quotes || ever_quoted != 0;
  frame.lines += lines - count_byte(bytes.substr(record_start, at - record_start), newline);
  frame.may_have_non_ascii = frame.may_have_non_ascii || !hn::AllFalse(d, hn::Gt(seen, hn::Set(d, 0x7F)));
  return is_regular;
}

}  // namespace
}  // namespace graphynx::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace graphynx {
namespace {
HWY_EXPORT(count_byte);
HWY_EXPORT(find_line_ending);
HWY_EXPORT(frame_regular);

// The next byte whose record only the careful reader understands, or the end.
std::size_t find_special(std::string_view bytes, std::size_t from, const CsvDialect& dialect) {
  std::string specials;
  if (dialect.escape != 0) specials += dialect.escape;
  if (dialect.comment != 0 && !dialect.is_comment_guessed) specials += dialect.comment;
  if (specials.empty()) return bytes.size();
  return std::min(specials.size() == 1 ? bytes.find(specials[0], from) : bytes.find_first_of(specials, from),
                  bytes.size());
}

// Goes by the first run of quotes that can only open a field, or only close one. The bytes do not start with a quote.
bool starts_in_quotes(std::string_view bytes, const CsvDialect& dialect) {
  const auto separates = [&](char c) { return c == dialect.delimiter || c == dialect.newline || c == '\r'; };
  bool has_flipped = false;
  for (std::size_t first = bytes.find(dialect.quote); first != std::string_view::npos;) {
    const std::size_t end = bytes.find_first_not_of(dialect.quote, first);
    if (end == std::string_view::npos) break;
    if ((end - first) % 2 != 0) {
      const bool may_open = separates(bytes[first - 1]);
      const bool may_close = separates(bytes[end]);
      if (may_open != may_close) return may_close != has_flipped;
      if (!may_open) break;
      has_flipped = !has_flipped;
    }
    first = bytes.find(dialect.quote, end);
  }
  return false;
}

}  // namespace

std::size_t csv::count_byte(std::string_view bytes, char byte) { return HWY_DYNAMIC_DISPATCH(count_byte)(bytes, byte); }

std::size_t csv::find_line_ending(std::string_view bytes, std::string_view text, std::size_t from) {
  if (from + text.size() > bytes.size()) return std::string_view::npos;
  // The library skips by the length of the text, so it passes over most bytes unread if that is long.
  if (text.size() >= 64) {
    const void* found = memmem(bytes.data() + from, bytes.size() - from, text.data(), text.size());
    if (found == nullptr) return std::string_view::npos;
    from = static_cast<const char*>(found) - bytes.data();
  }
  return HWY_DYNAMIC_DISPATCH(find_line_ending)(bytes, text, from);
}

csv::Frame csv::frame_records(std::string_view bytes, bool at_end_of_file, const CsvDialect& dialect, Frame frame) {
  for (std::size_t special = find_special(bytes, frame.size, dialect);;) {
    if (special < frame.size) special = find_special(bytes, frame.size, dialect);
    const bool is_regular = !dialect.trims &&
                            HWY_DYNAMIC_DISPATCH(frame_regular)(bytes.substr(0, special), dialect, frame) &&
                            special == bytes.size();
    if (frame.size == bytes.size() || (is_regular && !at_end_of_file)) return frame;
    const Record record = scan_record(bytes.substr(frame.size), at_end_of_file, dialect, nullptr);
    frame.rest_is_too_long = record.status == Record::Status::too_long;
    if (record.size == 0) return frame;
    frame.odd.push_back({frame.rows++, static_cast<u32>(frame.size), static_cast<u32>(record.size),
                         record.status == Record::Status::unclosed_quote});
    const std::string_view text = bytes.substr(frame.size, record.size);
    frame.lines += count_byte(text, dialect.newline);
    frame.size += record.size;
    // This line's end is not one that is counted on the way from a mark.
    if (text.back() == (dialect.newline == '\n' ? '\r' : '\n'))
      frame.marks.push_back({static_cast<u32>(frame.size), static_cast<u32>(++frame.lines)});
    frame.may_have_non_ascii |= std::ranges::any_of(text, [](char byte) { return static_cast<u8>(byte) > 0x7F; });
  }
}

std::size_t csv::guess_record_start(std::string_view bytes, const CsvDialect& dialect) {
  constexpr std::size_t none = std::string_view::npos;
  constexpr std::size_t look_ahead = 8192;
  const std::size_t first_end = bytes.find(dialect.newline);
  if (first_end == none) return bytes.size();
  if (!starts_in_quotes(bytes.substr(first_end, look_ahead), dialect)) return first_end + 1;
  bool is_quoted = true;
  for (std::size_t at = first_end; at < bytes.size(); ++at) {
    is_quoted = is_quoted != (bytes[at] == dialect.quote);
    if (!is_quoted && bytes[at] == dialect.newline) return at + 1;
  }
  return first_end + 1;
}

}  // namespace graphynx
#endif
