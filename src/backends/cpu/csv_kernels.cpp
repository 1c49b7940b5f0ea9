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

void find_fields(std::string_view bytes, const CsvDialect& dialect, u32* HWY_RESTRICT starts,
                 u32* HWY_RESTRICT row_starts) {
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

// A cell to a lane. The cells' bytes are fetched by scalar loads, since gathers are no faster.
using Lanes = hn::CappedTag<i64, 8>;
using Words = hn::Vec<Lanes>;
using Truth = hn::Mask<Lanes>;

constexpr u64 each_byte(u64 byte) { return byte * 0x0101010101010101; }

HWY_INLINE Words all(u64 word) { return hn::Set(Lanes(), static_cast<i64>(word)); }
HWY_INLINE Words only(Words words, u64 bits) { return hn::And(words, all(bits)); }
HWY_INLINE Truth is_zero(Words words) { return hn::Eq(words, all(0)); }
HWY_INLINE Truth is_within(Words words, i64 low, i64 high) {
  return hn::And(hn::Gt(words, all(low - 1)), hn::Lt(words, all(high + 1)));
}

HWY_INLINE Words shift_down(Words words, Words bits) {
  const hn::RebindToUnsigned<Lanes> d;
  return hn::BitCast(Lanes(), hn::Shr(hn::BitCast(d, words), hn::BitCast(d, bits)));
}
template <int bits>
HWY_INLINE Words shift_down(Words words) {
  return hn::BitCast(Lanes(), hn::ShiftRight<bits>(hn::BitCast(hn::RebindToUnsigned<Lanes>(), words)));
}

// Of the low 32 bits, signed.
HWY_INLINE Words times(Words words, u64 factor) {
  const hn::Repartition<i32, Lanes> halves;
  return hn::MulEven(hn::BitCast(halves, words), hn::BitCast(halves, all(factor)));
}

// Not 0 unless every byte is at most 9.
HWY_INLINE Words non_digits(Words digits) {
  return only(hn::Or(hn::Add(digits, all(each_byte(0x76))), digits), each_byte(0x80));
}

// Each byte becomes ten times itself plus the next, so a two-digit number stands where its first digit did.
HWY_INLINE Words digit_pairs(Words digits) {
  return hn::Add(hn::Add(hn::ShiftLeft<3>(digits), hn::Add(digits, digits)), shift_down<8>(digits));
}
template <int byte>
HWY_INLINE Words byte_at(Words words) {
  return only(shift_down<8 * byte>(words), 0xFF);
}

HWY_INLINE Words sizes_at(const Cells& cells, std::size_t row) {
  return hn::PromoteTo(Lanes(), hn::LoadU(hn::Rebind<u32, Lanes>(), cells.sizes + row));
}

HWY_INLINE void fetch(const Cells& cells, std::size_t skip, i64* HWY_RESTRICT words) {
  const char* bytes = cells.bytes + skip;
  const u32* starts = cells.starts;
  const std::size_t rows = cells.rows;
#pragma GCC unroll 8
  for (std::size_t row = 0; row < rows; ++row) words[row] = load_unaligned<i64>(bytes + starts[row]);
}

HWY_INLINE void store_flags(Truth truth, u8* flags) {
  const hn::RebindToUnsigned<Lanes> d;
  const hn::Rebind<u8, Lanes> bytes;
  hn::StoreU(hn::TruncateTo(bytes, hn::BitCast(d, hn::IfThenElseZero(truth, all(1)))), bytes, flags);
}

HWY_INLINE void store_cells(Words values, Words sizes, Truth is_plain, InputArrays to, u8* doubts, std::size_t row) {
  const Truth is_filled = hn::Gt(sizes, all(0));
  hn::StoreU(hn::IfThenElseZero(is_plain, values), Lanes(), static_cast<i64*>(to.values) + row);
  store_flags(is_filled, to.valid + row);
  store_flags(hn::AndNot(is_plain, is_filled), doubts + row);
}

void parse_integers(const Cells& cells, IntegerRange range, bool allow_leading_zeros, InputArrays to, u8* doubts) {
  constexpr i64 eight_digits = 99'999'999;
  const i64 lowest = std::max(range.min, -eight_digits);
  const auto highest = static_cast<i64>(std::min<u64>(range.max, eight_digits));
  const Words longest_with_zero = all(allow_leading_zeros ? 8 : 1);
  alignas(64) i64 words[run_rows]{};
  fetch(cells, 0, words);
  const Cells local = cells;
  for (std::size_t row = 0; row < local.rows; row += hn::Lanes(Lanes())) {
    const Words size = sizes_at(local, row);
    const Words word = hn::Load(Lanes(), words + row);
    const Truth is_negative = hn::Eq(only(word, 0xFF), all('-'));
    const Words count = hn::Add(size, hn::VecFromMask(Lanes(), is_negative));
    const Words text = hn::Xor(hn::IfThenElse(is_negative, shift_down<8>(word), word), all(each_byte('0')));
    const Words digits = hn::Shl(text, only(hn::ShiftLeft<3>(hn::Neg(count)), 63));
    const hn::Repartition<i16, Lanes> pairs;
    const Words fours =
        hn::BitCast(Lanes(), hn::WidenMulPairwiseAdd(hn::Repartition<i32, Lanes>(),
                                                     hn::BitCast(pairs, only(digit_pairs(digits), 0x00FF00FF00FF00FF)),
                                                     hn::BitCast(pairs, all(0x0001006400010064))));
    const Words magnitude = hn::Add(times(fours, 10000), shift_down<32>(fours));
    const Words value = hn::IfThenElse(is_negative, hn::Neg(magnitude), magnitude);
    const Truth is_short = hn::And(hn::Lt(size, all(9)), hn::Gt(count, all(0)));
    const Truth is_code = hn::And(is_zero(only(text, 0xFF)), hn::Gt(count, longest_with_zero));
    const Truth is_number = hn::And(is_zero(non_digits(digits)), is_within(value, lowest, highest));
    store_cells(value, size, hn::AndNot(is_code, hn::And(is_short, is_number)), to, doubts, row);
  }
}

// As `gx_days_from_civil`, dividing by multiplication.
HWY_INLINE Words days_from_civil(Words year, Words month, Words day) {
  const Truth is_early = hn::Lt(month, all(3));
  const Words years = hn::Add(hn::Add(year, all(400)), hn::VecFromMask(Lanes(), is_early));
  const Words months = hn::Add(month, hn::IfThenElse(is_early, all(9), all(-3)));
  const Words centuries = shift_down<19>(times(years, 5243));
  const Words leap_days = hn::Add(hn::Sub(shift_down<2>(years), centuries), shift_down<2>(centuries));
  const Words in_year = hn::Add(shift_down<5>(hn::Add(times(months, 979), all(16))), day);
  return hn::Sub(hn::Add(hn::Add(times(years, 365), leap_days), in_year), all(GX_DAYS_TO_EPOCH + 1));
}

// `YYYY-MM-DD`, or that with `THH:MM:SS` and an optional `Z`. A space may stand for the `T`. Leap days are left in
// doubt.
void parse_instants(const Cells& cells, bool has_time, InputArrays to, u8* doubts) {
  alignas(64) i64 words[3][run_rows]{};
  for (std::size_t part = 0; part < (has_time ? 3 : 2); ++part) fetch(cells, 8 * part, words[part]);
  const auto against = [&](std::size_t part, std::size_t row, const char* pattern) HWY_ATTR {
    return hn::Xor(hn::Load(Lanes(), words[part] + row), all(load_unaligned<u64>(pattern)));
  };
  const Words space_for_t = all(u64{' ' ^ 'T'} << 16);
  // Two bits for each month: its days beyond 28.
  constexpr u64 month_lengths = 0b11'10'11'10'11'11'10'11'10'11'00'11'00;
  const Cells local = cells;
  for (std::size_t row = 0; row < local.rows; row += hn::Lanes(Lanes())) {
    const Words size = sizes_at(local, row);
    const Truth is_date = hn::Eq(size, all(10));
    const Words first = against(0, row, "0000-00-");
    Words middle = against(1, row, "00T00:00");
    middle = hn::Xor(middle, hn::IfThenElseZero(hn::Eq(only(middle, 0xFF0000), space_for_t), space_for_t));
    middle = hn::IfThenElse(is_date, only(middle, 0xFFFF), middle);
    const Words last_bytes = hn::IfThenElse(hn::Eq(size, all(19)), all(0xFFFFFF), all(0xFFFFFFFF));
    const Words last = hn::IfThenZeroElse(is_date, hn::And(against(2, row, ":00Z    "), last_bytes));
    const Words wrong =
        hn::Or(hn::Or3(non_digits(first), non_digits(middle), non_digits(last)),
               hn::Or3(only(first, 0xFF0000FF00000000), only(middle, 0x0000FF0000FF0000), only(last, 0xFF0000FF)));

    const Words date = digit_pairs(first);
    const Words time = digit_pairs(middle);
    const Words month = byte_at<5>(date);
    const Words day = byte_at<0>(time);
    const Words hour = byte_at<3>(time);
    const Words minute = byte_at<6>(time);
    const Words second = byte_at<1>(digit_pairs(last));
    const Words month_days = hn::Add(only(shift_down(all(month_lengths), only(hn::Add(month, month), 63)), 3), all(28));
    const Truth is_day = hn::And(is_within(month, 1, 12), hn::AndNot(hn::Gt(day, month_days), hn::Gt(day, all(0))));
    const Truth is_time = hn::And(hn::Lt(hour, all(24)), hn::And(hn::Lt(minute, all(60)), hn::Lt(second, all(60))));
    const Truth has_form = hn::And(is_zero(wrong), hn::Or(is_date, is_within(size, 19, has_time ? 20 : 0)));

    Words value = days_from_civil(hn::Add(times(byte_at<0>(date), 100), byte_at<2>(date)), month, day);
    if (has_time) {
      const Words seconds = hn::Add(times(hn::Add(times(hour, 60), minute), 60), second);
      value = hn::Add(hn::ShiftLeft<13>(times(value, GX_MICROS_PER_DAY >> 13)), times(seconds, GX_MICROS_PER_SECOND));
    }
    store_cells(value, size, hn::And(has_form, hn::And(is_day, is_time)), to, doubts, row);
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
