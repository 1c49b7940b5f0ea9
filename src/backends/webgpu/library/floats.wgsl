// IEEE arithmetic on the bits of floats, rounded to nearest even. What singles.wgsl lacks is computed as an f64 and
// rounded again, which is harmless with so many more digits.

const INFINITY = 0x7FF0000000000000lu;
const NAN = 0x7FF8000000000000lu;
const ONE = 0x3FF0000000000000lu;
const FRACTION = 0xFFFFFFFFFFFFFlu;

fn size64(a: u64) -> u64 { return a & ~SIGN; }
fn field_of(a: u64) -> u32 { return (high_of(a) >> 20) & 0x7FF; }
fn is_nan64(a: u64) -> bool { return size64(a) > INFINITY; }
fn is_finite(a: u64) -> bool { return size64(a) < INFINITY; }
fn is_zero(a: u64) -> bool { return size64(a) == 0; }
fn rank64(a: u64) -> i64 { return with_sign_of(size64(a), as_i64(a)); }
fn are_numbers64(a: u64, b: u64) -> bool { return !(is_nan64(a) | is_nan64(b)); }
fn equal64(a: u64, b: u64) -> bool { return are_numbers64(a, b) & (rank64(a) == rank64(b)); }
fn less64(a: u64, b: u64) -> bool { return are_numbers64(a, b) & (rank64(a) < rank64(b)); }
fn at_most64(a: u64, b: u64) -> bool { return are_numbers64(a, b) & (rank64(a) <= rank64(b)); }
fn float_key(a: u64) -> u64 { return select(select(a, 0lu, is_zero(a)), NAN, is_nan64(a)); }
fn float_rank(a: u64) -> u64 { return float_key(a) ^ (as_u64(as_i64(float_key(a)) >> 63) | SIGN); }

// `digits * 2^power`
struct Scaled { digits: u64, power: i32 }

// Of a finite float. The digits start at bit 52, unless it is 0.
fn unpack(a: u64) -> Scaled {
  let digits = (a & FRACTION) | (u64(field_of(a) != 0) << 52);
  let shift = leading_zeros(digits) - 11;
  return Scaled(digits << shift, i32(max(field_of(a), 1u)) - 1075 - i32(shift));
}

// Shifts right, and keeps in the last bit whether anything was lost.
fn shift_sticky(digits: u64, by: u32) -> u64 {
  let shift = min(by, 63u);
  return (digits >> shift) | u64((digits & ((1lu << shift) - 1)) != 0);
}

// The nearest value of a format with that many fraction bits and that largest exponent, as its bits without a sign.
fn round_to(value: Scaled, fraction_bits: u32, largest: i32) -> u64 {
  let zeros = leading_zeros(value.digits) & 63;
  let field = value.power + 63 - i32(zeros) + largest;
  let guarded = shift_sticky(value.digits << zeros, 61 - fraction_bits + u32(max(1 - field, 0)));
  let rounded = (guarded + 1 + ((guarded >> 2) & 1)) >> 2;
  let infinity = u64(2 * largest + 1) << fraction_bits;
  // The leading one adds to the exponent, and so does a carry out of the rounding.
  let result = (u64(clamp(field - 1, 0, 2 * largest)) << fraction_bits) + rounded;
  return select(min(result, infinity), 0lu, value.digits == 0);
}

fn pack(sign: u64, value: Scaled) -> u64 { return (sign & SIGN) | round_to(value, 52, 1023); }

fn narrow_to(a: u64, fraction_bits: u32, largest: i32) -> u32 {
  let infinity = u32(2 * largest + 1) << fraction_bits;
  let special = infinity | (u32(is_nan64(a)) << (fraction_bits - 1));
  return select(special, u32(round_to(unpack(a), fraction_bits, largest)), is_finite(a));
}
fn narrow(a: u64) -> u32 { return (high_of(a) & SIGN32) | narrow_to(a, 23, 127); }
fn to_f16(a: u64) -> u32 { return (high_of(a) & SIGN32) | widen_f16(narrow_to(a, 10, 15)); }
fn to_bf16(a: u64) -> u32 { return (high_of(a) & SIGN32) | (narrow_to(a, 7, 127) << 16); }

fn widen(a: u32) -> u64 {
  let size = size32(a);
  let shift = select(0u, countLeadingZeros(size) - 8, size < 0x800000);
  let bias = select(896u - shift, 1792u, size >= INFINITY32);
  return join(0, a & SIGN32) | select((u64(size << shift) << 29) + join(0, bias << 20), 0lu, size == 0);
}

fn unsigned_to_f64(a: u64) -> u64 { return round_to(Scaled(a, 0), 52, 1023); }
fn unsigned_to_f32(a: u64) -> u32 { return u32(round_to(Scaled(a, 0), 23, 127)); }
fn signed_to_f64(a: i64) -> u64 { return (as_u64(a) & SIGN) | unsigned_to_f64(size_of(a)); }
fn signed_to_f32(a: i64) -> u32 { return (high_of(as_u64(a)) & SIGN32) | unsigned_to_f32(size_of(a)); }

// Without its sign and fraction, or 0 from 2^64 on.
fn whole_part(a: u64) -> u64 {
  let exponent = field_of(a) - 1023;
  return select(0lu, (SIGN | (a << 11)) >> ((63 - exponent) & 63), exponent < 64);
}
fn f64_to_unsigned(a: u64) -> u64 { return select(whole_part(a), 0lu, a >= SIGN); }
fn f64_to_signed(a: u64) -> i64 {
  return select(0li, with_sign_of(whole_part(a), as_i64(a)), whole_part(a) < SIGN + (a >> 63));
}

fn add_in_integers(a: u64, b: u64) -> u64 {
  let large = select(a, b, size64(a) < size64(b));
  let small = select(b, a, size64(a) < size64(b));
  if !is_finite(large) { return select(large, NAN, (a ^ b) == SIGN); }
  if (a ^ b) == SIGN { return 0; }
  if is_zero(small) { return large; }
  let x = unpack(large);
  let y = unpack(small);
  let aligned = shift_sticky(y.digits << 9, u32(x.power - y.power));
  return pack(large, Scaled(select((x.digits << 9) + aligned, (x.digits << 9) - aligned, (a ^ b) >= SIGN), x.power - 9));
}

fn multiply_in_integers(a: u64, b: u64) -> u64 {
  if !(is_finite(a) & is_finite(b)) {
    return select(((a ^ b) & SIGN) | INFINITY, NAN, !are_numbers64(a, b) | is_zero(a) | is_zero(b));
  }
  let x = unpack(a);
  let y = unpack(b);
  let high = multiply_high(x.digits << 11, y.digits << 11);
  return pack(a ^ b, Scaled(high | u64((x.digits << 11) * (y.digits << 11) != 0), x.power + y.power + 42));
}

fn is_ordinary(a: u64) -> bool { return field_of(a) - 523 < 1000; }

fn add64(a: u64, b: u64) -> u64 {
  if HAS_F64 && is_ordinary(a) && is_ordinary(b) && (a ^ b) != SIGN { return add_in_hardware(a, b); }
  return add_in_integers(a, b);
}

fn multiply64(a: u64, b: u64) -> u64 {
  if HAS_F64 && is_ordinary(a) && is_ordinary(b) { return multiply_in_hardware(a, b); }
  return multiply_in_integers(a, b);
}

// Long division, eleven bits at a time.
fn divide64(a: u64, b: u64) -> u64 {
  let sign = (a ^ b) & SIGN;
  if !are_numbers64(a, b) || (size64(a) == size64(b) && (is_zero(a) || !is_finite(a))) { return NAN; }
  if !is_finite(a) || is_zero(b) { return sign | INFINITY; }
  if !is_finite(b) { return sign; }
  let x = unpack(a);
  let y = unpack(b);
  var quotient = 0lu;
  var rest = x.digits;
  for (var step = 0; step < 6; step++) {
    let shift = select(11u, 7u, step == 5);
    let part = (rest << shift) / y.digits;
    rest = (rest << shift) - part * y.digits;
    quotient = (quotient << shift) + part;
  }
  return pack(sign, Scaled(quotient | u64(rest != 0), x.power - y.power - 62));
}

fn remainder64(a: u64, b: u64) -> u64 {
  if !is_finite(a) || is_nan64(b) || is_zero(b) { return NAN; }
  if size64(a) < size64(b) { return a; }
  let x = unpack(a);
  let y = unpack(b);
  var rest = x.digits % y.digits;
  for (var left = x.power - y.power; left > 0; left -= 11) { rest = (rest << u32(min(left, 11))) % y.digits; }
  return pack(a, Scaled(rest, y.power));
}

// A bit of the root for each two of the number.
fn sqrt64(a: u64) -> u64 {
  if is_zero(a) || a == INFINITY { return a; }
  if a > INFINITY { return NAN; }
  let x = unpack(a);
  let odd = x.power & 1;
  var pairs = x.digits << u32(10 + odd);
  var root = 0lu;
  var rest = 0lu;
  for (var step = 0; step < 56; step++) {
    rest = (rest << 2) | (pairs >> 62);
    pairs <<= 2;
    let trial = (root << 2) | 1;
    root = (root << 1) | u64(rest >= trial);
    rest -= select(0lu, trial, rest >= trial);
  }
  return pack(0, Scaled(root | u64(rest != 0), ((x.power - odd) >> 1) - 29));
}

const DOWN = 0;
const UP = 1;
const TO_ZERO = 2;
const HALF_AWAY = 3;
const HALF_EVEN = 4;

fn to_whole(a: u64, way: i32) -> u64 {
  if field_of(a) >= 1075 { return a; }
  let x = unpack(a);
  // Two bits after the point, the last of them sticky.
  let quarters = shift_sticky(x.digits << 2, u32(-x.power));
  let is_outward = (way == DOWN && a >= SIGN) || (way == UP && a < SIGN);
  var nudge = select(0lu, 3lu, is_outward);
  if way == HALF_AWAY { nudge = 2; }
  if way == HALF_EVEN { nudge = 1 + ((quarters >> 2) & 1); }
  return pack(a, Scaled((quarters + nudge) >> 2, 0));
}
