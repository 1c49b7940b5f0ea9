#include <algorithm>

#include "backends/cpu/csv_kernels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/cell_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace graphynx::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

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

struct TwoWords {
  i64 words[2];
};

// `words[row]` gets the bytes at `places[row]`.
template <class Word>
HWY_INLINE void fetch(const char* bytes, const u32* places, std::size_t rows, Word* HWY_RESTRICT words) {
  for (std::size_t first = 0; first < rows; first += run_step) {
#pragma GCC unroll 16
    for (std::size_t row = first; row < first + run_step; ++row)
      words[row] = in_register(load_unaligned<Word>(bytes + places[row]));
  }
}

HWY_INLINE void find_ends(const Cells& cells, u32* HWY_RESTRICT ends) {
  for (std::size_t row = 0; row < cells.rows; ++row) ends[row] = cells.starts[row] + cells.sizes[row];
}

template <class D>
HWY_INLINE void store_flags(D d, hn::Mask<D> truth, u8* flags) {
  const hn::Rebind<u8, D> bytes;
  const auto ones = hn::BitCast(hn::RebindToUnsigned<D>(), hn::IfThenElseZero(truth, hn::Set(d, 1)));
  hn::StoreU(hn::TruncateTo(bytes, ones), bytes, flags);
}

template <class V, class D = hn::DFromV<V>>
HWY_INLINE void store_states(V sizes, hn::Mask<D> is_plain, InputArrays to, u8* doubts, std::size_t row) {
  const auto is_filled = hn::Gt(sizes, hn::Zero(D()));
  store_flags(D(), is_filled, to.valid + row);
  store_flags(D(), hn::AndNot(is_plain, is_filled), doubts + row);
}

HWY_INLINE void store_cells(Words values, Words sizes, Truth is_plain, InputArrays to, u8* doubts, std::size_t row) {
  hn::StoreU(hn::IfThenElseZero(is_plain, values), Lanes(), static_cast<i64*>(to.values) + row);
  store_states(sizes, is_plain, to, doubts, row);
}

// The numbers that each four digits spell, the first in the lowest byte.
template <class V, class D = hn::DFromV<V>>
HWY_INLINE V fours_of(V digits) {
  const hn::Repartition<i16, D> pairs;
  const hn::Repartition<i32, D> fours;
  const auto two_digits = hn::SatWidenMulPairwiseAdd(pairs, hn::BitCast(hn::Repartition<u8, D>(), digits),
                                                     hn::BitCast(hn::Repartition<i8, D>(), hn::Set(pairs, 0x010A)));
  return hn::BitCast(D(), hn::WidenMulPairwiseAdd(fours, two_digits, hn::BitCast(pairs, hn::Set(fours, 0x00010064))));
}

HWY_INLINE Words number_of(Words digits) {
  const Words fours = fours_of(digits);
  return hn::Add(times(fours, 10000), shift_down<32>(fours));
}

// For cells that all fit a lane of this type. Narrow lanes take twice as many at a time.
template <class Lane>
void parse_short_integers(Cells cells, IntegerRange range, bool allow_leading_zeros, InputArrays to, u8* doubts) {
  const hn::CappedTag<Lane, 64 / sizeof(Lane)> d;
  const auto set = [&](u64 bits) HWY_ATTR { return hn::Set(d, static_cast<Lane>(bits)); };
  constexpr i64 eight_digits = 99'999'999;
  const auto below = set(std::max(range.min, -eight_digits) - 1);
  const auto above = set(std::min<u64>(range.max, eight_digits) + 1);
  const auto longest_with_zero = set(allow_leading_zeros ? 8 : 1);
  alignas(64) Lane words[run_rows];
  fetch(cells.bytes, cells.starts, cells.rows, words);
  for (std::size_t row = 0; row < cells.rows; row += hn::Lanes(d)) {
    const auto size = [&]() HWY_ATTR {
      if constexpr (sizeof(Lane) == 8) return sizes_at(cells, row);
      if constexpr (sizeof(Lane) == 4) return hn::LoadU(d, reinterpret_cast<const i32*>(cells.sizes) + row);
    }();
    const auto word = hn::Xor(hn::Load(d, words + row), set(each_byte('0')));
    const auto is_negative = hn::Eq(hn::And(word, set(0xFF)), set('-' ^ '0'));
    const auto count = hn::Add(size, hn::VecFromMask(d, is_negative));
    const auto text = hn::IfThenElse(is_negative, hn::ShiftRight<8>(word), word);
    const auto digits = hn::Shl(text, hn::And(hn::ShiftLeft<3>(hn::Neg(count)), set(8 * sizeof(Lane) - 1)));
    auto value = fours_of(digits);
    if constexpr (sizeof(Lane) == 8) value = number_of(digits);
    value = hn::IfThenElse(is_negative, hn::Neg(value), value);

    const auto wrong = hn::And(hn::Or(hn::Add(digits, set(each_byte(0x76))), digits), set(each_byte(0x80)));
    const auto is_code = hn::And(hn::Eq(hn::And(text, set(0xFF)), set(0)), hn::Gt(count, longest_with_zero));
    const auto is_number = hn::And(hn::Eq(wrong, set(0)), hn::Gt(count, set(0)));
    const auto is_plain = hn::AndNot(is_code, hn::And(is_number, hn::And(hn::Gt(value, below), hn::Lt(value, above))));
    if constexpr (sizeof(Lane) == 8) {
      store_cells(value, size, is_plain, to, doubts, row);
    } else {
      value = hn::IfThenElseZero(is_plain, value);
      i64* const values = static_cast<i64*>(to.values) + row;
      hn::StoreU(hn::PromoteLowerTo(Lanes(), value), Lanes(), values);
      hn::StoreU(hn::PromoteUpperTo(Lanes(), value), Lanes(), values + hn::Lanes(Lanes()));
      store_states(size, is_plain, to, doubts, row);
    }
  }
}

// The last `count` bytes of a word of text, as digits. `count` may be anything.
HWY_INLINE Words last_digits(Words word, Words count) {
  const Words dropped = shift_down(all(~u64{0}), only(hn::ShiftLeft<3>(count), 63));
  const Words digits = hn::Xor(word, all(each_byte('0')));
  return hn::IfThenElse(hn::Gt(count, all(7)), digits,
                        hn::IfThenElseZero(hn::Gt(count, all(0)), hn::AndNot(dropped, digits)));
}

// Up to 19 digits, eight at a time from the cell's end.
void parse_long_integers(Cells cells, IntegerRange range, bool allow_leading_zeros, InputArrays to, u8* doubts) {
  u32 ends[run_rows];
  find_ends(cells, ends);
  const std::size_t parts = cells.largest > 16 ? 3 : 2;
  alignas(64) i64 heads[run_rows];
  alignas(64) i64 words[3][run_rows];
  fetch(cells.bytes, cells.starts, cells.rows, heads);
  for (std::size_t part = 0; part < parts; ++part) fetch(cells.bytes - 8 * (part + 1), ends, cells.rows, words[part]);

  constexpr i64 nearly_largest = 9'200'000'000'000'000'000;
  for (std::size_t row = 0; row < cells.rows; row += hn::Lanes(Lanes())) {
    const Words size = sizes_at(cells, row);
    const Words head = hn::Load(Lanes(), heads + row);
    const Truth is_negative = hn::Eq(only(head, 0xFF), all('-'));
    const Words count = hn::Add(size, hn::VecFromMask(Lanes(), is_negative));
    Words magnitude = all(0);
    Words wrong = all(0);
    for (std::size_t part = parts; part-- > 0;) {
      const Words digits = last_digits(hn::Load(Lanes(), words[part] + row), hn::Sub(count, all(8 * part)));
      wrong = hn::Or(wrong, non_digits(digits));
      magnitude = hn::Add(hn::Mul(magnitude, all(100'000'000)), number_of(digits));
    }
    const Words value = hn::IfThenElse(is_negative, hn::Neg(magnitude), magnitude);
    const Words first = only(hn::IfThenElse(is_negative, shift_down<8>(head), head), 0xFF);
    const Truth is_code = hn::And(hn::Eq(first, all('0')), hn::Gt(count, all(allow_leading_zeros ? 19 : 1)));
    const Truth is_number = hn::And(hn::And(is_zero(wrong), is_within(count, 1, 19)), hn::Gt(magnitude, all(~u64{0})));
    const Truth fits = is_within(value, std::max(range.min, -nearly_largest),
                                 static_cast<i64>(std::min<u64>(range.max, nearly_largest)));
    store_cells(value, size, hn::AndNot(is_code, hn::And(is_number, fits)), to, doubts, row);
  }
}

void parse_integers(const Cells& cells, IntegerRange range, bool allow_leading_zeros, InputArrays to, u8* doubts) {
  if (cells.largest <= sizeof(i32)) return parse_short_integers<i32>(cells, range, allow_leading_zeros, to, doubts);
  if (cells.largest <= sizeof(i64)) return parse_short_integers<i64>(cells, range, allow_leading_zeros, to, doubts);
  parse_long_integers(cells, range, allow_leading_zeros, to, doubts);
}

// The bytes of a word up to and including its decimal point, or none.
HWY_INLINE Words up_to_point(Words digits, Words point) {
  const Words differences = hn::Xor(digits, point);
  const Words points = hn::AndNot(
      hn::Or(hn::Add(only(differences, each_byte(0x7F)), all(each_byte(0x7F))), differences), all(each_byte(0x80)));
  return hn::IfThenZeroElse(is_zero(points), hn::Xor(points, hn::Sub(points, all(1))));
}

// The last 16 bytes of each cell of a run, as digits without the sign and the point.
struct Decimals {
  alignas(64) i64 heads[run_rows];
  alignas(64) i64 highs[run_rows];
  alignas(64) i64 lows[run_rows];
  // How many of those bytes stood up to and including the point, or 0.
  alignas(64) i64 moved[run_rows];
};

HWY_INLINE Words digit_places(Words size, Words head) {
  return hn::Add(size, hn::VecFromMask(Lanes(), hn::Eq(only(head, 0xFF), all('-'))));
}

HWY_INLINE void find_digits(const Cells& cells, Decimals& found) {
  u32 ends[run_rows];
  find_ends(cells, ends);
  alignas(64) TwoWords tails[run_rows];
  fetch(cells.bytes, cells.starts, cells.rows, found.heads);
  fetch(cells.bytes - sizeof(TwoWords), ends, cells.rows, tails);
  for (std::size_t row = 0; row < cells.rows; row += hn::Lanes(Lanes())) {
    const Words count = digit_places(sizes_at(cells, row), hn::Load(Lanes(), found.heads + row));
    Words high;
    Words low;
    hn::LoadInterleaved2(Lanes(), tails[row].words, high, low);
    hn::Store(last_digits(high, hn::Sub(count, all(8))), Lanes(), found.highs + row);
    hn::Store(last_digits(low, count), Lanes(), found.lows + row);
  }
}

// The digits before the point move up over it.
HWY_INLINE void drop_points(std::size_t rows, Words point, Decimals& found) {
  for (std::size_t row = 0; row < rows; row += hn::Lanes(Lanes())) {
    const Words high = hn::Load(Lanes(), found.highs + row);
    const Words low = hn::Load(Lanes(), found.lows + row);
    const Words low_moved = up_to_point(low, point);
    const Words high_moved = hn::IfThenElse(is_zero(low_moved), up_to_point(high, point), all(~u64{0}));
    hn::Store(hn::BitwiseIfThenElse(low_moved, hn::Or(hn::ShiftLeft<8>(low), shift_down<56>(high)), low), Lanes(),
              found.lows + row);
    hn::Store(hn::BitwiseIfThenElse(high_moved, hn::ShiftLeft<8>(high), high), Lanes(), found.highs + row);
    const Words ones = hn::Add(only(low_moved, each_byte(1)), only(high_moved, each_byte(1)));
    hn::Store(hn::BitCast(Lanes(), hn::SumsOf8(hn::BitCast(hn::Repartition<u8, Lanes>(), ones))), Lanes(),
              found.moved + row);
  }
}

// Up to 15 digits and a power of ten are exact in an f64, so one division rounds correctly.
HWY_INLINE void divide_by_powers(std::size_t rows, const Decimals& found, f64* HWY_RESTRICT magnitudes) {
  const hn::RebindToFloat<Lanes> reals;
  for (std::size_t row = 0; row < rows; row += hn::Lanes(Lanes())) {
    const Words decimals = hn::Neg(hn::Load(Lanes(), found.moved + row));
    const auto factor = [&](u64 bit, f64 power) HWY_ATTR {
      return hn::IfThenElse(hn::RebindMask(reals, hn::TestBit(decimals, all(bit))), hn::Set(reals, power),
                            hn::Set(reals, 1));
    };
    const auto power = hn::Mul(hn::Mul(factor(1, 1e1), factor(2, 1e2)), hn::Mul(factor(4, 1e4), factor(8, 1e8)));
    const Words number = hn::Add(times(number_of(hn::Load(Lanes(), found.highs + row)), 100'000'000),
                                 number_of(hn::Load(Lanes(), found.lows + row)));
    hn::Store(hn::Div(hn::ConvertTo(reals, number), power), reals, magnitudes + row);
  }
}

// In several loops, since the processor can overlap the rounds of a short loop but not those of one long chain.
void parse_decimals(const Cells& cells, char point, bool as_f32, InputArrays to, u8* doubts) {
  const Cells local = cells;
  Decimals found;
  find_digits(local, found);
  drop_points(local.rows, all(each_byte(point ^ '0')), found);
  alignas(64) f64 magnitudes[run_rows];
  divide_by_powers(local.rows, found, magnitudes);

  const hn::RebindToFloat<Lanes> reals;
  for (std::size_t row = 0; row < local.rows; row += hn::Lanes(Lanes())) {
    const Words size = sizes_at(local, row);
    const Words head = hn::Load(Lanes(), found.heads + row);
    const Truth is_negative = hn::Eq(only(head, 0xFF), all('-'));
    const Words count = digit_places(size, head);
    const Words bits = hn::Or(hn::BitCast(Lanes(), hn::Load(reals, magnitudes + row)),
                              hn::IfThenElseZero(is_negative, all(GX_SIGN_BIT)));

    const Words text = hn::Xor(hn::IfThenElse(is_negative, shift_down<8>(head), head), all(each_byte('0')));
    const Truth is_code =
        hn::And(hn::And(is_zero(byte_at<0>(text)), hn::Lt(byte_at<1>(text), all(10))), hn::Gt(count, all(1)));
    const Truth has_point = hn::Gt(hn::Load(Lanes(), found.moved + row), all(0));
    const Truth is_short = is_within(hn::Add(count, hn::VecFromMask(Lanes(), has_point)), 1, 15);
    const Words wrong =
        hn::Or(non_digits(hn::Load(Lanes(), found.highs + row)), non_digits(hn::Load(Lanes(), found.lows + row)));
    const Truth is_number = hn::And(is_zero(wrong), hn::Lt(byte_at<0>(text), all(10)));
    const Truth is_plain = hn::AndNot(is_code, hn::And(is_short, is_number));
    if (!as_f32) {
      store_cells(bits, size, is_plain, to, doubts, row);
      continue;
    }
    // Rounding twice is wrong only if the f64 lies just between two f32.
    const Truth is_tie = hn::Eq(only(bits, 0x1FFFFFFF), all(0x10000000));
    const hn::Rebind<f32, Lanes> narrow;
    hn::StoreU(hn::DemoteTo(narrow, hn::BitCast(reals, hn::IfThenElseZero(is_plain, bits))), narrow,
               static_cast<f32*>(to.values) + row);
    store_states(size, hn::AndNot(is_tie, is_plain), to, doubts, row);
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
void parse_instants(const Cells& cells, u32 type, InputArrays to, u8* doubts) {
  alignas(64) TwoWords heads[run_rows];
  alignas(64) i64 tails[run_rows];
  fetch(cells.bytes, cells.starts, cells.rows, heads);
  fetch(cells.bytes + sizeof(TwoWords), cells.starts, cells.rows, tails);
  const auto against = [](Words word, const char* pattern)
                           HWY_ATTR { return hn::Xor(word, all(load_unaligned<u64>(pattern))); };
  const Words space_for_t = all(u64{' ' ^ 'T'} << 16);
  // Two bits for each month: its days beyond 28.
  constexpr u64 month_lengths = 0b11'10'11'10'11'11'10'11'10'11'00'11'00;
  const bool has_time = type != GX_CELL_DATE;
  // The twentieth byte is a `Z`.
  const i64 shortest = type == GX_CELL_ZONED ? 20 : 19;
  const i64 longest = has_time ? (type == GX_CELL_LOCAL ? 19 : 20) : 0;
  const Cells local = cells;
  for (std::size_t row = 0; row < local.rows; row += hn::Lanes(Lanes())) {
    const Words size = sizes_at(local, row);
    const Truth is_date = hn::Eq(size, all(10));
    Words first;
    Words middle;
    hn::LoadInterleaved2(Lanes(), heads[row].words, first, middle);
    first = against(first, "0000-00-");
    middle = against(middle, "00T00:00");
    middle = hn::Xor(middle, hn::IfThenElseZero(hn::Eq(only(middle, 0xFF0000), space_for_t), space_for_t));
    middle = hn::IfThenElse(is_date, only(middle, 0xFFFF), middle);
    const Words last_bytes = hn::IfThenElse(hn::Eq(size, all(19)), all(0xFFFFFF), all(0xFFFFFFFF));
    const Words last =
        hn::IfThenZeroElse(is_date, hn::And(against(hn::Load(Lanes(), tails + row), ":00Z    "), last_bytes));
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
    const Truth has_form = hn::And(is_zero(wrong), hn::Or(is_date, is_within(size, shortest, longest)));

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
HWY_EXPORT(parse_integers);
HWY_EXPORT(parse_decimals);
HWY_EXPORT(parse_instants);
}  // namespace

void parse_integers(const Cells& cells, IntegerRange range, bool allow_leading_zeros, InputArrays to, u8* doubts) {
  HWY_DYNAMIC_DISPATCH(parse_integers)(cells, range, allow_leading_zeros, to, doubts);
}

void parse_decimals(const Cells& cells, char point, bool as_f32, InputArrays to, u8* doubts) {
  HWY_DYNAMIC_DISPATCH(parse_decimals)(cells, point, as_f32, to, doubts);
}

void parse_instants(const Cells& cells, u32 type, InputArrays to, u8* doubts) {
  HWY_DYNAMIC_DISPATCH(parse_instants)(cells, type, to, doubts);
}

}  // namespace graphynx::cpu
#endif
