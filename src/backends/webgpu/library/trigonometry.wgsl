// WGSL's own are accurate to about 3 digits, and only from -pi to pi.

const HALF_PI = 1.5707963267948966;

// A number without its sign, as whole quarter turns and what is left.
struct Turns { quarters: u32, rest: f32 }

// Multiplies by just the 96 bits of 2/pi that matter at this exponent, so even 1e38 is reduced in full.
fn to_turns(a: u32) -> Turns {
  if size32(a) < bits(0.78) { return Turns(0, number(size32(a))); }
  var two_over_pi = array(0u, 0xA2F9836Eu, 0x4E441529u, 0xFC2757D1u, 0xF534DDC0u, 0xDB629599u, 0x3C439041u, 0xFE5163ABu);
  let x = unpack32(a);
  let start = u32(x.power + 30);
  var turns = 0lu;
  for (var i = 0u; i < 3; i++) {
    let word = u32(join(two_over_pi[start / 32 + i + 1], two_over_pi[start / 32 + i]) >> (32 - start % 32));
    let product = u64(x.digits) * u64(word);
    turns += select(product >> (32 * (i / 2)), product << 32, i == 0);
  }
  let quarters = (turns + (1lu << 61)) >> 62;
  return Turns(u32(quarters), number(signed_to_f32(as_i64(turns - (quarters << 62)))) * (HALF_PI * 0x1p-62));
}

fn sine_of(quarters: u32, x: f32) -> u32 {
  let z = x * x;
  let sine = x + x * z * (-1.0 / 6 + z * (1.0 / 120 + z * (-1.0 / 5040 + z / 362880)));
  let cosine = 1 + z * (-0.5 + z * (1.0 / 24 + z * (-1.0 / 720 + z * (1.0 / 40320 - z / 3628800))));
  return bits(select(sine, cosine, (quarters & 1) != 0)) ^ ((quarters & 2) << 30);
}

fn sin32(a: u32) -> u32 {
  let x = to_turns(a);
  return select(NAN32, sine_of(x.quarters, x.rest) ^ (a & SIGN32), is_finite32(a));
}

fn cos32(a: u32) -> u32 {
  let x = to_turns(a);
  return select(NAN32, sine_of(x.quarters + 1, x.rest), is_finite32(a));
}

// Past 1 it takes the reciprocal, and past tan(pi/12) it turns by pi/6.
fn atan32(a: u32) -> u32 {
  let is_large = size32(a) > bits(1.0);
  let size = number(min(size32(a), bits(1e30)));
  let small = select(size, 1 / size, is_large);
  let x = select(small, (small * 1.7320508 - 1) / (small + 1.7320508), small > 0.2679492);
  let z = x * x;
  let angle = select(0.0, HALF_PI / 3, small > 0.2679492) + (x + x * z * (-1.0 / 3 + z * (0.2 + z * (-1.0 / 7 + z * (1.0 / 9 - z / 11)))));
  return unless_nan(a, bits(select(angle, HALF_PI - angle, is_large)) | (a & SIGN32));
}
