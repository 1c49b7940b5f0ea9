// Decimal text to the nearest float, by the method of Eisel and Lemire. `powers` has the top 128 bits of each power
// of five from 5^-342 to 5^308.

#define GX_INFINITE_BITS ((u64)0x7FF << 52)

// The bits of digits * 10^exponent.
GX_FN u64 gx_decimal_bits(u64 digits, i32 exponent, GX_GLOBAL const u64* powers) {
  if (digits == 0 || exponent < -342) return 0;
  if (exponent > 308) return GX_INFINITE_BITS;
  GX_GLOBAL const u64* power = powers + 2 * (exponent + 342);
  const u32 zeros = gx_clz64(digits);
  digits <<= zeros;
  u64 high = gx_mul_high64(digits, power[0]);
  u64 low = digits * power[0];
  // The power's second word matters only if a carry could reach the bits that are kept.
  if ((high & 0x1FF) == 0x1FF) {
    const u64 more = gx_mul_high64(digits, power[1]);
    low += more;
    high += low < more ? 1 : 0;
  }
  const u32 dropped = 9 + (u32)(high >> 63);
  u64 mantissa = high >> dropped;
  const i32 biased = ((217706 * exponent) >> 16) + 1077 + (i32)dropped - (i32)zeros;
  if (biased <= 0) return biased < -62 ? 0 : ((mantissa >> (1 - biased)) + 1) >> 1;
  const bool is_tie = low <= 1 && exponent >= -4 && exponent <= 23 && mantissa << dropped == high;
  if (is_tie && (mantissa & 3) == 1) --mantissa;
  // The mantissa's leading one adds to the exponent, and so does a carry out of the rounding.
  const u64 bits = ((u64)(biased - 1) << 52) + ((mantissa + 1) >> 1);
  return bits < GX_INFINITE_BITS ? bits : GX_INFINITE_BITS;
}

GX_FN bool gx_parse_exponent(struct GxText text, u32 at, i32* exponent) {
  if (at == text.n) return true;
  if ((text.p[at++] | 0x20) != 'e' || at == text.n) return false;
  const bool negative = text.p[at] == '-';
  if (negative || text.p[at] == '+') ++at;
  if (!gx_digit_at(text, at)) return false;
  i32 written = 0;
  for (; gx_digit_at(text, at) && written < 100000; ++at) written = written * 10 + (text.p[at] - '0');
  *exponent += negative ? -written : written;
  return at == text.n;
}

// False also for the rare number that needs more care than this: the host then decides.
GX_FN bool gx_parse_f64(struct GxText text, u32 strictness, u8 point, GX_GLOBAL const u64* powers, u64* bits) {
  if (text.n == 0 || (strictness == GX_GUESSED && gx_looks_like_code(text))) return false;
  const u64 sign = text.p[0] == '-' ? GX_SIGN_BIT : 0;
  u32 at = sign != 0 || text.p[0] == '+' ? 1 : 0;
  if (at < text.n && text.p[at] > '9') {
    const u64 word = gx_folded_word(gx_text(text.p + at, text.n - at));
    const bool is_nan = word == GX_WORD(0, 'n', 'a', 'n');
    *bits = sign | (is_nan ? gx_f64_bits(gx_nan()) : GX_INFINITE_BITS);
    return is_nan || word == GX_WORD(0, 'i', 'n', 'f') ||
           word == (GX_WORD('i', 'n', 'f', 'i') << 32 | GX_WORD('n', 'i', 't', 'y'));
  }

  u64 digits = 0;
  i32 exponent = 0;
  bool has_digits = false;
  bool has_point = false;
  bool is_cut = false;
  for (; gx_digit_at(text, at) || (at < text.n && text.p[at] == point && !has_point); ++at) {
    const bool has_room = digits < 1000000000000000000UL;
    if (text.p[at] == point) {
      has_point = true;
      continue;
    }
    has_digits = true;
    if (has_room) digits = digits * 10 + (text.p[at] - '0');
    is_cut = is_cut || (!has_room && text.p[at] != '0');
    exponent += (has_room ? 0 : 1) - (has_point ? 1 : 0);
  }
  // A guess must lose neither digits nor a code such as `1E5`.
  const bool is_long = digits >= (exponent >= -3 ? 1000000000000000UL : 100000000000000000UL);
  if (strictness == GX_GUESSED && (at == text.n ? is_long : !has_point && text.p[at] == 'E')) return false;
  if (!has_digits || !gx_parse_exponent(text, at, &exponent)) return false;
  const u64 size = gx_decimal_bits(digits, exponent, powers);
  *bits = sign | size;
  return size != GX_INFINITE_BITS && (!is_cut || gx_decimal_bits(digits + 1, exponent, powers) == size);
}

// Rounding twice is right unless the f64 lies just between two f32, or outside their normal range.
GX_FN bool gx_narrow_to_f32(u64* bits) {
  const f64 value = gx_bits_f64(*bits);
  const f64 size = fabs(value);
  const bool is_special = size == 0 || !(size < gx_infinity());
  const bool is_safe = size > 1.2e-38 && size < 3.4028235e38 && (*bits & 0x1FFFFFFF) != 0x10000000;
  *bits = gx_f32_bits((f32)value);
  return is_special || is_safe;
}
