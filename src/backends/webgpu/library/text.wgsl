const IN_TABLES = 0x80000000u;

fn byte_at(at: u32) -> u32 {
  if at >= IN_TABLES { return (tables[(at - IN_TABLES) / 4] >> (8 * (at % 4))) & 0xFF; }
  return load8(at);
}

// `offsets` is an array of u64 that count from `bytes`.
fn load_text(offsets: u32, bytes: u32, row: u32) -> vec2u {
  let start = load32(offsets + 8 * row);
  return vec2u(bytes + start - load32(offsets), load32(offsets + 8 * row + 8) - start);
}

fn table_text(bytes: u32, reference: u64) -> vec2u {
  return vec2u(IN_TABLES + bytes + u32(reference >> 28), u32(reference) & 0xFFFFFFF);
}

// How many of the first bytes at two places are the same, up to `size`.
fn common_bytes(a: u32, b: u32, size: u32) -> u32 {
  var same = 0u;
  while same < size && byte_at(a + same) == byte_at(b + same) { same++; }
  return same;
}

fn starts_with(a: vec2u, b: vec2u) -> bool { return common_bytes(a.x, b.x, select(0u, b.y, a.y >= b.y)) == b.y; }
fn ends_with(a: vec2u, b: vec2u) -> bool { return starts_with(vec2u(a.x + a.y - b.y, a.y), b); }
fn text_equal(a: vec2u, b: vec2u) -> bool { return a.y == b.y && starts_with(a, b); }

fn text_less(a: vec2u, b: vec2u) -> bool {
  let same = common_bytes(a.x, b.x, min(a.y, b.y));
  if same == min(a.y, b.y) { return a.y < b.y; }
  return byte_at(a.x + same) < byte_at(b.x + same);
}

fn contains(a: vec2u, b: vec2u) -> bool {
  for (var at = 0u; at + b.y <= a.y; at++) {
    if common_bytes(a.x + at, b.x, b.y) == b.y { return true; }
  }
  return false;
}

fn load_bytes(at: u32, size: u32) -> u64 {
  var word = 0lu;
  for (var i = 0u; i < size; i++) { word |= u64(byte_at(at + i)) << (8 * i); }
  return word;
}

fn text_key(a: vec2u) -> u64 {
  if a.y < 8 { return load_bytes(a.x, a.y) | (u64(a.y) << 56); }
  var key = u64(a.y);
  for (var at = 0u; at < a.y; at += 8) { key = hash(key, load_bytes(a.x + min(at, a.y - 8), 8)); }
  return key | SIGN;
}

fn continues_code(at: u32) -> bool { return (byte_at(at) & 0xC0) == 0x80; }

fn text_length(a: vec2u) -> i64 {
  var codes = 0u;
  for (var at = 0u; at < a.y; at++) { codes += u32(!continues_code(a.x + at)); }
  return i64(codes);
}

// The size of the space separator that these bytes start with, or 0.
fn space_at(at: u32, room: u32) -> u32 {
  let bytes = u32(load_bytes(at, min(room, 3u)));
  if (bytes & 0xFF) == 0x20 { return 1; }
  if (bytes & 0xFFFF) == 0xA0C2 { return 2; }
  let is_general = (bytes & 0xFFFF) == 0x80E2 && ((bytes >> 16) - 0x80 <= 0xA || bytes >> 16 == 0xAF);
  return select(0u, 3u, is_general || bytes == 0x809AE1 || bytes == 0x9F81E2 || bytes == 0x8080E3);
}

fn trim(text: vec2u, left: bool, right: bool) -> vec2u {
  var a = text;
  while left {
    let size = space_at(a.x, a.y);
    if size == 0 { break; }
    a = vec2u(a.x + size, a.y - size);
  }
  while right && a.y > 0 {
    var last = a.y - 1;
    while last > 0 && continues_code(a.x + last) { last--; }
    if space_at(a.x + last, a.y - last) == 0 { break; }
    a.y = last;
  }
  return a;
}

fn skip_codes(a: vec2u, start: u32, codes: i64) -> u32 {
  var at = start;
  for (var left = codes; left > 0 && at < a.y; left -= 1) {
    at++;
    while at < a.y && continues_code(a.x + at) { at++; }
  }
  return at;
}

fn substring(a: vec2u, start: i64, count: i64) -> vec2u {
  let far = 1li << 61;
  let anchor = max(min(start, far), -far) + select(-1li, text_length(a), start < 0);
  let other = anchor + max(min(count, far), -far);
  let begin = skip_codes(a, 0, min(anchor, other));
  return vec2u(a.x + begin, skip_codes(a, begin, max(anchor, other) - max(min(anchor, other), 0li)) - begin);
}

// Finds a category of a one-hot, in a KeyIndex of one word. `lookup` is its first parameter.
fn probe(lookup: u32, word: u64, has_text: bool, text: vec2u) -> i64 {
  let shift = tables[2 * (lookup + 1)];
  var slot = u32(hash(0, word) >> shift);
  loop {
    let found = tables[tables[2 * lookup] / 4 + slot];
    let entry = tables[2 * (lookup + 2)] + 8 * found * (2 + u32(has_text));
    var is_it = table64(entry) == word;
    if is_it && has_text && word >= SIGN { is_it = text_equal(table_text(tables[2 * (lookup + 3)], table64(entry + 8)), text); }
    if found == 0 || is_it { return i64(found); }
    slot = (slot + 1) & (0xFFFFFFFFu >> (shift - 32));
  }
  return 0;
}
