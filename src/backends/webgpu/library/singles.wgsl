// The four operations on the bits of f32, rounded to nearest even, in 32-bit integers and with no branch.

// `digits * 2^power`
struct Scaled32 { digits: u32, power: i32 }

fn is_finite32(a: u32) -> bool { return size32(a) < INFINITY32; }

// Of a finite float. The digits start at bit 23, unless it is 0.
fn unpack32(a: u32) -> Scaled32 {
  let field = size32(a) >> 23;
  let digits = (a & 0x7FFFFF) | (u32(field != 0) << 23);
  let shift = countLeadingZeros(digits) - 8;
  return Scaled32(digits << shift, i32(max(field, 1u)) - 150 - i32(shift));
}

// Shifts right, and keeps in the last bit whether anything was lost.
fn shift_sticky32(digits: u32, by: u32) -> u32 {
  let shift = min(by, 31u);
  return (digits >> shift) | u32((digits & ((1u << shift) - 1)) != 0);
}

// The leading one adds to the exponent, and so does a carry out of the rounding.
fn round32(digits: u32, power: i32) -> u32 {
  let zeros = countLeadingZeros(digits) & 31;
  let field = power + 158 - i32(zeros);
  let guarded = shift_sticky32(digits << zeros, 6 + u32(max(1 - field, 0)));
  let result = (u32(clamp(field - 1, 0, 254)) << 23) + ((guarded + 1 + ((guarded >> 2) & 1)) >> 2);
  return select(min(result, INFINITY32), 0u, digits == 0);
}

fn add32(a: u32, b: u32) -> u32 {
  let large = select(a, b, size32(a) < size32(b));
  let x = unpack32(large);
  let y = unpack32(a ^ b ^ large);
  let aligned = shift_sticky32(y.digits << 6, u32(x.power - y.power));
  let digits = select((x.digits << 6) + aligned, (x.digits << 6) - aligned, (a ^ b) >= SIGN32);
  let sum = select(large, (large & SIGN32) | round32(digits, x.power - 6), is_finite32(large));
  return select(sum, select(NAN32, 0u, is_finite32(a)), (a ^ b) == SIGN32);
}

fn multiply32(a: u32, b: u32) -> u32 {
  let x = unpack32(a);
  let y = unpack32(b);
  let low = (x.digits & 0xFFFF) * (y.digits & 0xFFFF);
  let high = (x.digits >> 16) * y.digits + (x.digits & 0xFFFF) * (y.digits >> 16) + (low >> 16);
  let size = round32(high | u32((low & 0xFFFF) != 0), x.power + y.power + 16);
  let special = select(INFINITY32, NAN32, !are_numbers32(a, b) | (min(size32(a), size32(b)) == 0));
  return ((a ^ b) & SIGN32) | select(special, size, is_finite32(a) & is_finite32(b));
}

// The adapter's own quotient is off by less than 64 of these units, and the remainder tells by how much.
fn divide32(a: u32, b: u32) -> u32 {
  let x = unpack32(a);
  let y = unpack32(b);
  let divisor = max(y.digits, 1u);
  let guess = u32(f32(x.digits) / f32(divisor) * 0x1p26f) - 64;
  let rest = (x.digits << 26) - guess * divisor;
  let size = round32(2 * (guess + rest / divisor) + u32(rest % divisor != 0), x.power - y.power - 27);
  let is_nan = !are_numbers32(a, b) | ((size32(a) == size32(b)) & ((size32(a) == 0) | !is_finite32(a)));
  let number = select(select(0u, size, is_finite32(b)), INFINITY32, !is_finite32(a) | (size32(b) == 0));
  return ((a ^ b) & SIGN32) | select(number, NAN32, is_nan);
}
