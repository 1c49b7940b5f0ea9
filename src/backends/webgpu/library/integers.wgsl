const SIGN = 0x8000000000000000lu;

fn join(low: u32, high: u32) -> u64 { return u64(low) | (u64(high) << 32); }
fn high_of(a: u64) -> u32 { return u32(a >> 32); }
fn as_i64(a: u64) -> i64 { return bitcast<i64>(a); }
fn as_u64(a: i64) -> u64 { return bitcast<u64>(a); }
// wgpu compiles `i64(word)` as if the word had a sign.
fn from_word(word: u32) -> i64 { return as_i64(u64(word)); }
fn load64(at: u32) -> u64 { return join(input[at / 4], input[at / 4 + 1]); }
fn table64(at: u32) -> u64 { return join(tables[at / 4], tables[at / 4 + 1]); }
fn extend(word: u32, width: u32) -> i64 { return i64(bitcast<i32>(word << (32 - width)) >> (32 - width)); }

fn leading_zeros(a: u64) -> u32 {
  return select(countLeadingZeros(high_of(a)), 32 + countLeadingZeros(u32(a)), high_of(a) == 0);
}

fn multiply_high(a: u64, b: u64) -> u64 {
  let low = (a & 0xFFFFFFFF) * (b & 0xFFFFFFFF);
  let first = (a >> 32) * (b & 0xFFFFFFFF) + (low >> 32);
  let second = (a & 0xFFFFFFFF) * (b >> 32) + (first & 0xFFFFFFFF);
  return (a >> 32) * (b >> 32) + (first >> 32) + (second >> 32);
}

fn multiply_overflows(a: i64, b: i64) -> bool {
  let high = multiply_high(as_u64(a), as_u64(b)) - as_u64((a >> 63) & b) - as_u64((b >> 63) & a);
  return as_i64(high) != (a * b) >> 63;
}

// Vulkan leaves the remainder of a negative number open, so signs are taken off first.
fn size_of(a: i64) -> u64 { return as_u64((a ^ (a >> 63)) - (a >> 63)); }
fn with_sign_of(size: u64, a: i64) -> i64 { return (as_i64(size) ^ (a >> 63)) - (a >> 63); }
fn divide_unsigned(a: u64, b: u64) -> u64 { return select(a / b, 0lu, b == 0); }
fn divide(a: i64, b: i64) -> i64 { return with_sign_of(divide_unsigned(size_of(a), size_of(b)), a ^ b); }
fn remainder(a: i64, b: i64) -> i64 { return with_sign_of(size_of(a) % size_of(b), a); }

fn hash(so_far: u64, word: u64) -> u64 {
  let mixed = (so_far ^ word) * 0x9E3779B97F4A7C15lu;
  return (mixed ^ (mixed >> 32)) * 0xD6E8FEB86659FD93lu;
}

const MICROS_PER_DAY = 86400000000li;
const DAYS_TO_EPOCH = 865565u;

fn days_of(micros: i64) -> i64 {
  return as_i64(as_u64(micros ^ (micros >> 63)) / u64(MICROS_PER_DAY)) ^ (micros >> 63);
}
fn second_of_day(micros: i64) -> i64 { return as_i64(as_u64(micros - days_of(micros) * MICROS_PER_DAY) / 1000000); }
fn weekday(days: i64) -> i64 { return i64((u32(as_u64(days)) + DAYS_TO_EPOCH + 2) % 7 + 1); }

struct Civil { year: i32, month: u32, day: u32, day_of_year: u32 }

fn civil(days: i64) -> Civil {
  let quarter_days = 4 * (u32(as_u64(days)) + DAYS_TO_EPOCH) + 3;
  let in_century = (quarter_days % 146097) | 3;
  let from_march = in_century % 1461 / 4;
  let months = (5 * from_march + 2) / 153;
  let is_early = months >= 10;
  let year = quarter_days / 146097 * 100 + in_century / 1461 + u32(is_early);
  let is_leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
  return Civil(i32(year) - 400, select(months + 3, months - 9, is_early), from_march - (153 * months + 2) / 5 + 1,
               select(from_march + 60 + u32(is_leap), from_march - 305, is_early));
}
