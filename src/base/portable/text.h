// UTF-8 text. Bytes are valid UTF-8 once they are in a column.

struct GxText {
  GX_GLOBAL const u8* p;
  u32 n;
};

GX_FN struct GxText gx_text(GX_GLOBAL const u8* p, u32 n) {
  struct GxText text;
  text.p = p;
  text.n = n;
  return text;
}

// Text in a table is one word: its offset in that table's bytes, and its size.
#define GX_TEXT_SIZE_BITS 28
#define GX_MAX_TEXT_SIZE ((1U << GX_TEXT_SIZE_BITS) - 1)
GX_FN u64 gx_text_ref(u64 offset, u32 size) { return offset << GX_TEXT_SIZE_BITS | size; }
GX_FN struct GxText gx_text_at(GX_GLOBAL const u8* bytes, u64 ref) {
  return gx_text(bytes + (ref >> GX_TEXT_SIZE_BITS), (u32)ref & GX_MAX_TEXT_SIZE);
}

GX_FN bool gx_same_bytes(GX_GLOBAL const u8* a, GX_GLOBAL const u8* b, u32 n) {
  u32 at = 0;
  for (; at + 8 < n; at += 8) {
    if (gx_load_bytes(a + at, 8) != gx_load_bytes(b + at, 8)) return false;
  }
  return gx_load_bytes(a + at, n - at) == gx_load_bytes(b + at, n - at);
}

GX_FN bool gx_text_equal(struct GxText a, struct GxText b) { return a.n == b.n && gx_same_bytes(a.p, b.p, a.n); }

GX_FN bool gx_text_less(struct GxText a, struct GxText b) {
  for (u32 at = 0; at < a.n && at < b.n; ++at) {
    if (a.p[at] != b.p[at]) return a.p[at] < b.p[at];
  }
  return a.n < b.n;
}

// Text as a key. Up to 7 bytes fit in the word with their size, so equal words mean equal text. Longer text is
// hashed and marked, and only then do the bytes need comparing.
GX_FN u64 gx_text_key(struct GxText text) {
  if (text.n < 8) return gx_load_bytes(text.p, text.n) | (u64)text.n << 56;
  u64 hash = text.n;
  for (u32 at = 0; at + 8 < text.n; at += 8) hash = gx_hash(hash, gx_load_bytes(text.p + at, 8));
  return gx_hash(hash, gx_load_bytes(text.p + text.n - 8, 8)) | GX_SIGN_BIT;
}
GX_FN bool gx_key_is_hashed(u64 key) { return (key & GX_SIGN_BIT) != 0; }

GX_FN bool gx_starts_with(struct GxText a, struct GxText b) { return a.n >= b.n && gx_same_bytes(a.p, b.p, b.n); }
GX_FN bool gx_ends_with(struct GxText a, struct GxText b) {
  return a.n >= b.n && gx_same_bytes(a.p + (a.n - b.n), b.p, b.n);
}

// The top bit of each byte of the word that equals `byte`.
GX_FN u64 gx_bytes_equal(u64 word, u64 byte) {
  const u64 low_bits = 0x7F7F7F7F7F7F7F7FUL;
  const u64 differences = word ^ byte * 0x0101010101010101UL;
  return ~(((differences & low_bits) + low_bits) | differences | low_bits);
}

GX_FN bool gx_contains(struct GxText a, struct GxText b) {
  if (b.n == 0) return true;
  const u32 last = b.n - 1;
  for (u32 at = 0; at + last < a.n; at += 8) {
    // Eight places at a time are ruled out by their first and last byte.
    if (at + last + 8 <= a.n && (gx_bytes_equal(gx_load_bytes(a.p + at, 8), b.p[0]) &
                                 gx_bytes_equal(gx_load_bytes(a.p + at + last, 8), b.p[last])) == 0) {
      continue;
    }
    for (u32 place = at; place < at + 8 && place + last < a.n; ++place) {
      if (a.p[place] == b.p[0] && gx_same_bytes(a.p + place, b.p, b.n)) return true;
    }
  }
  return false;
}

GX_FN bool gx_continues_code(u8 byte) { return (byte & 0xC0) == 0x80; }

GX_FN i64 gx_length(struct GxText text) {
  u32 codes = 0;
  for (u32 at = 0; at < text.n; ++at) codes += gx_continues_code(text.p[at]) ? 0 : 1;
  return codes;
}

// Reads the code point at `*at` and steps past it.
GX_FN u32 gx_next_code(struct GxText text, u32* at) {
  u32 code = text.p[(*at)++];
  if (code < 0x80) return code;
  code &= code < 0xE0 ? 0x1F : (code < 0xF0 ? 0x0F : 0x07);
  while (*at < text.n && gx_continues_code(text.p[*at])) code = code << 6 | (text.p[(*at)++] & 0x3F);
  return code;
}

GX_FN u32 gx_code_size(u32 code) {
  return 1 + (code >= 0x80 ? 1 : 0) + (code >= 0x800 ? 1 : 0) + (code >= 0x10000 ? 1 : 0);
}

GX_FN u32 gx_put_code(GX_GLOBAL u8* to, u32 code) {
  const u32 size = gx_code_size(code);
  for (u32 at = size - 1; at > 0; --at, code >>= 6) to[at] = (u8)(0x80 | (code & 0x3F));
  to[0] = (u8)(size == 1 ? code : code | 0xF00U >> size);
  return size;
}

// Unicode's space separators. A tab is not one.
GX_FN bool gx_is_space(u32 code) {
  return code == 0x20 || code == 0xA0 || code == 0x1680 || (code >= 0x2000 && code <= 0x200A) || code == 0x202F ||
         code == 0x205F || code == 0x3000;
}

GX_OUTLINE_FN struct GxText gx_trim_spaces(struct GxText text, bool left, bool right) {
  while (left && text.n > 0) {
    u32 next = 0;
    if (!gx_is_space(gx_next_code(text, &next))) break;
    text = gx_text(text.p + next, text.n - next);
  }
  while (right && text.n > 0) {
    u32 last = text.n - 1;
    while (last > 0 && gx_continues_code(text.p[last])) --last;
    u32 at = last;
    if (!gx_is_space(gx_next_code(text, &at))) break;
    text.n = last;
  }
  return text;
}

GX_FN struct GxText gx_trim(struct GxText text, bool left, bool right) {
  if (text.n == 0 || ((i8)text.p[0] > ' ' && (i8)text.p[text.n - 1] > ' ')) return text;
  return gx_trim_spaces(text, left, right);
}

GX_FN u32 gx_code_in_case(GxContext* cx, u32 code, bool upper) {
  if (code >= 0x80) return gx_change_code_case(cx, code, upper);
  return code - (upper ? 'a' : 'A') < 26 ? code ^ 0x20 : code;
}

// A device that is out of room for text allocates nothing, and runs the batch again with more.
GX_OUTLINE_FN struct GxText gx_copy_in_case(GxContext* cx, struct GxText text, bool upper) {
  u32 size = 0;
  for (u32 at = 0; at < text.n;) size += gx_code_size(gx_code_in_case(cx, gx_next_code(text, &at), upper));
  GX_GLOBAL u8* copy = gx_allocate(cx, size);
  if (!copy) return gx_text(text.p, 0);
  u32 written = 0;
  for (u32 at = 0; at < text.n;) {
    written += gx_put_code(copy + written, gx_code_in_case(cx, gx_next_code(text, &at), upper));
  }
  return gx_text(copy, size);
}

// Whether 8 bytes hold a letter of the other case, or anything but ASCII.
GX_FN bool gx_may_change_case(u64 word, bool upper) {
  const u64 ones = 0x0101010101010101UL;
  const u64 first = upper ? 'a' : 'A';
  const u64 letters = (word + ones * (0x80 - first)) & ~(word + ones * (0x80 - first - 26));
  return ((word | letters) & ones * 0x80) != 0;
}

GX_FN struct GxText gx_change_case(GxContext* cx, struct GxText text, bool upper) {
  for (u32 at = 0; at < text.n; at += 8) {
    if (gx_may_change_case(gx_load_bytes(text.p + at, text.n - at < 8 ? text.n - at : 8), upper))
      return gx_copy_in_case(cx, text, upper);
  }
  return text;
}

GX_OUTLINE_FN struct GxText gx_concat(GxContext* cx, struct GxText a, struct GxText b) {
  if (a.n + b.n > GX_MAX_TEXT_SIZE) return gx_text(a.p, 0);
  GX_GLOBAL u8* both = gx_allocate(cx, a.n + b.n);
  if (!both) return gx_text(a.p, 0);
  for (u32 at = 0; at < a.n; ++at) both[at] = a.p[at];
  for (u32 at = 0; at < b.n; ++at) both[a.n + at] = b.p[at];
  return gx_text(both, a.n + b.n);
}

GX_FN u32 gx_skip_codes(struct GxText text, u32 at, i64 codes) {
  for (; codes > 0 && at < text.n; --codes) gx_next_code(text, &at);
  return at;
}

GX_FN i64 gx_clamp_position(i64 position) {
  const i64 far = (i64)1 << 61;
  return position > far ? far : (position < -far ? -far : position);
}

// `start` counts from 1, or from the end if negative. A negative `count` takes what comes before it.
GX_OUTLINE_FN struct GxText gx_substring(struct GxText text, i64 start, i64 count) {
  const i64 anchor = gx_clamp_position(start) + (start < 0 ? gx_length(text) : -1);
  const i64 other = anchor + gx_clamp_position(count);
  const i64 from = anchor < other ? anchor : other;
  const i64 to = anchor < other ? other : anchor;
  const u32 begin = gx_skip_codes(text, 0, from);
  return gx_text(text.p + begin, gx_skip_codes(text, begin, to - (from > 0 ? from : 0)) - begin);
}
