#include "base/digits.hpp"

#include <fmt/compile.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>

namespace graphynx {
namespace {

constexpr u64 eight_places = 100'000'000;

constexpr auto powers_of_five = [] {
  std::array<u64, 25> powers{1};
  for (std::size_t i = 1; i < powers.size(); ++i) powers.at(i) = 5 * powers.at(i - 1);
  return powers;
}();
constexpr u64 power_of_ten(int exponent) { return powers_of_five[exponent] << exponent; }

// A byte for each digit, the first lowest. Each step splits every number in the word in two.
[[gnu::always_inline]] inline u64 digits_of(u64 below_eight_places) {
  const u64 fours = below_eight_places / 10'000 | below_eight_places % 10'000 << 32;
  const u64 hundreds = (fours * 5243 >> 19) & 0x0000007F0000007F;
  const u64 twos = hundreds | (fours - 100 * hundreds) << 16;
  const u64 tens = (twos * 103 >> 10) & 0x000F000F000F000F;
  return tens | (twos - 10 * tens) << 8;
}

void put_digits(u64 digits, char* out) {
  digits |= 0x3030303030303030;
  std::memcpy(out, &digits, sizeof digits);
}

// It has no branch to mispredict.
[[gnu::always_inline]] inline char* format_below_eight_places(u64 value, char* out) {
  const u64 digits = digits_of(value);
  const int zeros = std::countr_zero(digits | u64{1} << 56) / 8;
  put_digits(digits >> 8 * zeros, out);
  return out + 8 - zeros;
}

// `fraction / 10^places` after the point, without the zeros at its end. It is not 0.
char* format_fraction(u64 fraction, int places, char* out) {
  char* end = out;
  const auto put = [&](u64 part, int size) {
    const u64 digits = digits_of(part) >> 8 * (8 - size);
    put_digits(digits, out);
    end = digits != 0 ? out + (std::bit_width(digits) + 7) / 8 : end;
    out += size;
  };
  if (places > 16) put(fraction / eight_places / eight_places, places - 16);
  if (places > 8) put(fraction / eight_places % eight_places, std::min(places - 8, 8));
  put(fraction % eight_places, std::min(places, 8));
  return end;
}

template <class T>
char* format_any_float(T value, char* out) {
  if (std::isnan(value)) return std::copy_n("nan", 3, out);
  char* end = fmt::format_to(out, FMT_COMPILE("{}"), value);
  if (std::none_of(out, end, [](char c) { return c == '.' || c > '9'; })) end = std::copy_n(".0", 2, end);
  return end;
}

// Floats that need no exponent have so few places that 128 bits hold them exactly. They are scaled so that the numbers
// that round to one span from 1 to 10 units. If a multiple of ten is among those it is the shortest, and otherwise the
// nearest integer is.
template <class T, class Bits>
char* format_usual_float(T value, T limit, char* out) {
  constexpr int fraction_bits = std::numeric_limits<T>::digits - 1;
  const T size = std::fabs(value);
  if (!(size < limit) || (size < static_cast<T>(1.0001e-4) && size != 0)) return format_any_float(value, out);
  const auto whole = static_cast<i64>(size);
  const bool is_whole = static_cast<T>(whole) == size;
  const u64 bits = std::bit_cast<Bits>(size);
  const u64 stored = bits & ((u64{1} << fraction_bits) - 1);
  // Below a power of two the floats are closer together than above it.
  if (stored == 0 && !is_whole) return format_any_float(value, out);

  *out = '-';
  out = format_unsigned(static_cast<u64>(whole), out + (std::signbit(value) ? 1 : 0));
  if (is_whole) return std::copy_n(".0", 2, out);
  *out++ = '.';
  const int binary_places =
      std::numeric_limits<T>::max_exponent - 1 + fraction_bits - static_cast<int>(bits >> fraction_bits);
  const int places = (binary_places * 1233 >> 12) + 1;
  const u64 half_gap = powers_of_five[places];
  const int shift = binary_places - places + 1;
  const u128 scaled = u128{2 * (stored | u64{1} << fraction_bits)} * half_gap;
  const u64 tens = static_cast<u64>((scaled + half_gap) >> shift) / 10 * 10;
  const auto below = static_cast<u64>(scaled >> shift);
  const auto nearest = static_cast<u64>((scaled + (u64{1} << (shift - 1)) - 1 + (below & 1)) >> shift);
  const u64 digits = tens > static_cast<u64>((scaled - half_gap) >> shift) ? tens : nearest;
  return format_fraction(digits - static_cast<u64>(whole) * power_of_ten(places), places, out);
}

}  // namespace

char* format_unsigned(u64 value, char* out) {
  if (value < 100) {
    const u64 tens = value * 103 >> 10;
    const int is_short = value < 10 ? 1 : 0;
    put_digits((tens | (value - 10 * tens) << 8) >> 8 * is_short, out);
    return out + 2 - is_short;
  }
  if (value >= eight_places) {
    out = format_unsigned(value / eight_places, out);
    put_digits(digits_of(value % eight_places), out);
    return out + 8;
  }
  return format_below_eight_places(value, out);
}

char* format_signed(i64 value, char* out) {
  *out = '-';
  const auto bits = static_cast<u64>(value);
  return format_unsigned(value < 0 ? 0 - bits : bits, out + (bits >> 63));
}

char* format_float(f32 value, char* out) { return format_usual_float<f32, u32>(value, 1e7F, out); }

// Most floats were read from short decimals. No two decimals of 15 digits read as the same float, so one that reads as
// this float is its shortest spelling, but for zeros at its end.
char* format_float(f64 value, char* out) {
  const f64 size = std::fabs(value);
  const i64 scaled = size < 1e7 ? static_cast<i64>(size * 1e8 + 0.5) : 0;  // NOLINT(bugprone-incorrect-roundings)
  if (static_cast<f64>(scaled) / 1e8 != size || (scaled < 10'000 && scaled != 0))
    return format_usual_float<f64, u64>(value, 1e15, out);
  *out = '-';
  out = format_below_eight_places(static_cast<u64>(scaled) / eight_places, out + (std::signbit(value) ? 1 : 0));
  *out = '.';
  const u64 fraction = digits_of(static_cast<u64>(scaled) % eight_places);
  put_digits(fraction, out + 1);
  return out + 1 + (std::bit_width(fraction | 1) + 7) / 8;
}

}  // namespace graphynx
