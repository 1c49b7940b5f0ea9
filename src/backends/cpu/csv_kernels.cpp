#include "backends/cpu/csv_kernels.hpp"

#include <algorithm>
#include <array>
#include <bit>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/csv_kernels.cpp"
#include <hwy/foreach_target.h>

#include "formats/csv/bitmasks-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace graphynx::cpu::HWY_NAMESPACE {
namespace {

using namespace graphynx::HWY_NAMESPACE;

// Writes `base` plus the place of each set bit, and may write a few entries too many.
HWY_INLINE void write_places(Bits bits, u32 base, u32* out) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3_DL
  const hn::Full512<u8> bytes;
  const hn::Full512<u32> words;
  const hn::Rebind<u8, decltype(words)> quarter;
  const auto places = hn::Compress(hn::Iota(bytes, 0), hn::Mask512<u8>{bits});
  const auto offset = hn::Set(words, base);
  hn::StoreU(hn::Add(hn::PromoteTo(words, hn::ExtractBlock<0>(places)), offset), words, out);
  hn::StoreU(hn::Add(hn::PromoteTo(words, hn::ExtractBlock<1>(places)), offset), words, out + hn::Lanes(quarter));
  if (std::popcount(bits) <= 32) return;
  hn::StoreU(hn::Add(hn::PromoteTo(words, hn::ExtractBlock<2>(places)), offset), words, out + 2 * hn::Lanes(quarter));
  hn::StoreU(hn::Add(hn::PromoteTo(words, hn::ExtractBlock<3>(places)), offset), words, out + 3 * hn::Lanes(quarter));
#else
  static constexpr auto places_in_byte = [] {
    std::array<std::array<u8, 8>, 256> table{};
    for (unsigned byte = 0; byte < 256; ++byte) {
      for (unsigned rest = byte, count = 0; rest != 0; rest &= rest - 1) table[byte][count++] = std::countr_zero(rest);
    }
    return table;
  }();
  const hn::CappedTag<u32, 8> words;
  const hn::Rebind<u8, decltype(words)> narrow;
  for (u32 shift = 0; shift < block_bytes; shift += 8) {
    const auto byte = static_cast<u8>(bits >> shift);
    for (std::size_t i = 0; i < 8; i += hn::Lanes(words)) {
      const auto places = hn::PromoteTo(words, hn::LoadU(narrow, &places_in_byte[byte][i]));
      hn::StoreU(hn::Add(places, hn::Set(words, base + shift)), words, out + i);
    }
    out += std::popcount(byte);
  }
#endif
}

void find_fields(std::string_view bytes, const CsvDialect& dialect, u32* HWY_RESTRICT starts, u32* HWY_RESTRICT row_starts) {
  const char delimiter = dialect.delimiter;
  const char newline = dialect.newline;
  const char quote = dialect.quote;
  *starts++ = 0;
  *row_starts++ = 0;
  u32 fields = 0;
  Bits carry = 0;
  for (std::size_t at = 0; at < bytes.size(); at += block_bytes) {
    const char* block = bytes.data() + at;
    Bits outside = first_bits(bytes.size() - at);
    if (const Bits quotes = bits_of(block, quote); (quotes | carry) != 0) {
      const Bits quoted = quoted_bits(quotes, carry);
      carry = carry_of(quoted);
      outside &= ~quoted;
    }
    Bits ends = bits_of(block, newline) & outside;
    const Bits separators = (bits_of(block, delimiter) & outside) | ends;
    write_places(separators, static_cast<u32>(at) + 1, starts + fields);
    // Whether a block has a row end is hard to predict, so the first is written in any case.
    do {
      *row_starts = fields + std::popcount(separators & (ends ^ (ends - 1)));
      row_starts += ends != 0 ? 1 : 0;
      ends &= ends - 1;
    } while (ends != 0);
    fields += std::popcount(separators);
  }
}

constexpr u64 each_byte(u64 byte) { return byte * 0x0101010101010101; }

// Not 0 unless every byte is at most 9.
HWY_INLINE u64 non_digits(u64 digits) { return ((digits + each_byte(0x76)) | digits) & each_byte(0x80); }

// Each byte becomes ten times itself plus the next, so a two-digit number stands where its first digit did.
HWY_INLINE u64 digit_pairs(u64 digits) { return digits * 10 + (digits >> 8); }

// The loads are scalar, since gathers are no faster. The arithmetic then runs in vectors, a cell to a lane.
void parse_integers(const Cells& cells, IntegerRange range, bool allow_leading_zeros, InputArrays to, u8* HWY_RESTRICT doubts) {
  const std::size_t rows = cells.rows;
  const u32* HWY_RESTRICT sizes = cells.sizes;
  u8* HWY_RESTRICT valid = to.valid;
  u64* HWY_RESTRICT values = static_cast<u64*>(to.values);
#pragma GCC novector
#pragma GCC unroll 4
  for (std::size_t row = 0; row < rows; ++row) values[row] = load_unaligned<u64>(cells.bytes + cells.starts[row]);

  const auto highest = static_cast<i64>(std::min<u64>(range.max, 99'999'999));
  const u64 longest_with_zero = allow_leading_zeros ? 8 : 1;
  for (std::size_t row = 0; row < rows; ++row) {
    const u64 size = sizes[row];
    const u64 negative = (values[row] & 0xFF) == '-' ? 1 : 0;
    const u64 count = size - negative;
    const u64 text = (values[row] ^ each_byte('0')) >> (8 * negative);
    const u64 digits = text << ((64 - 8 * count) & 63);
    const u64 pairs = digit_pairs(digits) & 0x00FF00FF00FF00FF;
    const u64 fours = (pairs * 100 + (pairs >> 16)) & 0x0000FFFF0000FFFF;
    const u64 magnitude = (fours & 0xFFFF) * 10000 + (fours >> 32);
    const auto value = static_cast<i64>((magnitude ^ (0 - negative)) + negative);
    const bool is_plain = (size <= 8) & (count != 0) & (non_digits(digits) == 0) & (value >= range.min) & (value <= highest) &
                          (((text & 0xFF) != 0) | (count <= longest_with_zero));
    values[row] = size != 0 ? static_cast<u64>(value) : 0;
    valid[row] = size != 0;
    doubts[row] = !is_plain & (size != 0);
  }
}

// `YYYY-MM-DD`, or that with `THH:MM:SS` and an optional `Z`. A space may stand for the `T`.
void parse_instants(const Cells& cells, bool has_time, InputArrays to, u8* HWY_RESTRICT doubts) {
  const std::size_t rows = cells.rows;
  const u32* HWY_RESTRICT sizes = cells.sizes;
  u8* HWY_RESTRICT valid = to.valid;
  i64* HWY_RESTRICT values = static_cast<i64*>(to.values);
  u64 year_month[block_rows];
  u64 day_time[block_rows];
  u32 seconds_zone[block_rows];
#pragma GCC novector
  for (std::size_t row = 0; row < rows; ++row) {
    const char* cell = cells.bytes + cells.starts[row];
    year_month[row] = load_unaligned<u64>(cell) ^ load_unaligned<u64>("0000-00-");
    day_time[row] = load_unaligned<u64>(cell + 8) ^ load_unaligned<u64>("00T00:00");
    seconds_zone[row] = load_unaligned<u32>(cell + 16) ^ load_unaligned<u32>(":00Z");
  }

  constexpr u64 space_for_t = u64{' ' ^ 'T'} << 16;
  const u32 longest = has_time ? 20 : 10;
  const i64 unit = has_time ? GX_MICROS_PER_DAY : 1;
  for (std::size_t row = 0; row < rows; ++row) {
    const u32 size = sizes[row];
    const u64 first = year_month[row];
    const u64 middle = (day_time[row] ^ ((day_time[row] & 0xFF0000) == space_for_t ? space_for_t : 0)) & (size == 10 ? 0xFFFF : ~u64{0});
    const u64 last = seconds_zone[row] & (size == 10 ? 0 : (size == 19 ? 0xFFFFFFU : ~0U));
    const u64 wrong = non_digits(first) | non_digits(middle) | non_digits(last) | (first & 0xFF0000FF00000000) |
                      (middle & 0x0000FF0000FF0000) | (last & 0xFF0000FF);
    const auto pair_at = [](u64 digits, unsigned byte) { return static_cast<u32>(digit_pairs(digits) >> (8 * byte)) & 0xFF; };
    const u32 month = pair_at(first, 5);
    const u32 day = pair_at(middle, 0);
    const u32 hour = pair_at(middle, 3);
    const u32 minute = pair_at(middle, 6);
    const u32 second = pair_at(last, 1);
    // Year 1 has no leap day, which leaves those to the careful parser.
    const bool is_plain = (wrong == 0) & ((size == 10) | (size - 19 < 2)) & (size <= longest) & (month - 1 < 12) &
                          (day - 1 < gx_days_in_month(1, month)) & (hour < 24) & (minute < 60) & (second < 60);
    const i64 days = gx_days_from_civil(pair_at(first, 0) * 100 + pair_at(first, 2), month, day);
    const i64 value = days * unit + i64{hour * 3600 + minute * 60 + second} * GX_MICROS_PER_SECOND;
    values[row] = is_plain ? value : 0;
    valid[row] = size != 0;
    doubts[row] = !is_plain & (size != 0);
  }
}

}  // namespace
}  // namespace graphynx::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace graphynx::cpu {
namespace {
HWY_EXPORT(find_fields);
HWY_EXPORT(parse_integers);
HWY_EXPORT(parse_instants);
}  // namespace

void find_fields(std::string_view bytes, const CsvDialect& dialect, u32* starts, u32* row_starts) {
  HWY_DYNAMIC_DISPATCH(find_fields)(bytes, dialect, starts, row_starts);
}

void parse_integers(const Cells& cells, IntegerRange range, bool allow_leading_zeros, InputArrays to, u8* doubts) {
  HWY_DYNAMIC_DISPATCH(parse_integers)(cells, range, allow_leading_zeros, to, doubts);
}

void parse_instants(const Cells& cells, bool has_time, InputArrays to, u8* doubts) {
  HWY_DYNAMIC_DISPATCH(parse_instants)(cells, has_time, to, doubts);
}

}  // namespace graphynx::cpu
#endif
