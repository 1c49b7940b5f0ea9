// Searching, splitting and rewriting text. What would be too long for a value comes out empty, and is a fault.

#define GX_NOWHERE 0xFFFFFFFFU

GX_FN void gx_copy_bytes(GX_GLOBAL u8* to, struct GxText from) {
  for (u32 at = 0; at < from.n; ++at) to[at] = from.p[at];
}

GX_OUTLINE_FN u32 gx_find(struct GxText text, struct GxText part, u32 from) {
  for (u32 at = from; at + part.n <= text.n; ++at) {
    if (part.n == 0 || (text.p[at] == part.p[0] && gx_same_bytes(text.p + at, part.p, part.n))) return at;
  }
  return GX_NOWHERE;
}

// In code points, from 1; 0 if it is not there.
GX_FN i64 gx_position(struct GxText text, struct GxText part) {
  const u32 at = gx_find(text, part, 0);
  return at == GX_NOWHERE ? 0 : 1 + gx_length(gx_text(text.p, at));
}

// Takes the part at `*at`, and sets that to GX_NOWHERE after the last. An empty separator parts all code points.
GX_FN struct GxText gx_next_part(struct GxText text, struct GxText separator, u32* at) {
  const u32 start = *at;
  const u32 end = separator.n == 0 ? gx_skip_codes(text, start, 1) : gx_find(text, separator, start);
  *at = end == GX_NOWHERE || end == text.n ? GX_NOWHERE : end + separator.n;
  return gx_text(text.p + start, (end == GX_NOWHERE ? text.n : end) - start);
}

GX_OUTLINE_FN u32 gx_count_parts(struct GxText text, struct GxText separator) {
  u32 count = 0;
  for (u32 at = 0; at != GX_NOWHERE; ++count) gx_next_part(text, separator, &at);
  return count;
}

GX_OUTLINE_FN struct GxText gx_split_part(struct GxText text, struct GxText separator, i64 place) {
  if (place < 0) place += (i64)gx_count_parts(text, separator) + 1;
  for (u32 at = 0; at != GX_NOWHERE && place > 0; --place) {
    const struct GxText part = gx_next_part(text, separator, &at);
    if (place == 1) return part;
  }
  return gx_text(text.p, 0);
}

GX_FN void gx_put_slot(GX_GLOBAL u8* list, u32 slot, u32 value) {
  for (u32 byte = 0; byte < 4; ++byte) list[4 * slot + byte] = (u8)(value >> (8 * byte));
}

// A list, which is never empty.
GX_OUTLINE_FN struct GxText gx_split(GxContext* cx, struct GxText text, struct GxText separator) {
  const u32 count = gx_count_parts(text, separator);
  const u64 size = 4 + 4 * (u64)count + text.n - (u64)(count - 1) * separator.n;
  GX_GLOBAL u8* list = size <= GX_MAX_TEXT_SIZE ? gx_allocate(cx, (u32)size) : (GX_GLOBAL u8*)0;
  if (!list) return gx_text(text.p, 0);
  gx_put_slot(list, 0, count);
  for (u32 at = 0, slot = 1, end = 4 + 4 * count; at != GX_NOWHERE; ++slot) {
    const struct GxText part = gx_next_part(text, separator, &at);
    gx_copy_bytes(list + end, part);
    gx_put_slot(list, slot, end += part.n);
  }
  return gx_text(list, (u32)size);
}

GX_FN i64 gx_replaced_size(struct GxText text, struct GxText from, struct GxText to) {
  return from.n == 0 ? text.n : text.n + ((i64)gx_count_parts(text, from) - 1) * ((i64)to.n - from.n);
}

GX_OUTLINE_FN struct GxText gx_replace(GxContext* cx, struct GxText text, struct GxText from, struct GxText to) {
  if (from.n == 0 || gx_find(text, from, 0) == GX_NOWHERE) return text;
  const i64 size = gx_replaced_size(text, from, to);
  GX_GLOBAL u8* made = size <= GX_MAX_TEXT_SIZE ? gx_allocate(cx, (u32)size) : (GX_GLOBAL u8*)0;
  if (!made) return gx_text(text.p, 0);
  for (u32 at = 0, end = 0; at != GX_NOWHERE;) {
    const struct GxText part = gx_next_part(text, from, &at);
    gx_copy_bytes(made + end, part);
    if (at != GX_NOWHERE) gx_copy_bytes(made + end + part.n, to);
    end += part.n + to.n;
  }
  return gx_text(made, (u32)size);
}

// So many code points of the pattern, repeated.
GX_FN i64 gx_filling_size(struct GxText pattern, i64 codes) {
  if (codes <= 0 || pattern.n == 0) return 0;
  const i64 length = gx_length(pattern);
  if (codes > GX_MAX_TEXT_SIZE || length == 0) return (i64)GX_MAX_TEXT_SIZE + 1;
  return codes / length * pattern.n + gx_skip_codes(pattern, 0, codes % length);
}

GX_OUTLINE_FN struct GxText gx_filling(GxContext* cx, struct GxText pattern, i64 codes) {
  const i64 size = gx_filling_size(pattern, codes);
  GX_GLOBAL u8* made = size != 0 && size <= GX_MAX_TEXT_SIZE ? gx_allocate(cx, (u32)size) : (GX_GLOBAL u8*)0;
  if (!made) return gx_text(pattern.p, 0);
  for (u32 at = 0; at < size; ++at) made[at] = pattern.p[at % pattern.n];
  return gx_text(made, (u32)size);
}

// `sides` has 1 for the left and 2 for the right.
GX_OUTLINE_FN struct GxText gx_trim_these(struct GxText text, struct GxText codes, i64 sides) {
  u32 start = 0;
  u32 end = text.n;
  while ((sides & 1) != 0 && start < end) {
    const u32 next = gx_skip_codes(text, start, 1);
    if (gx_find(codes, gx_text(text.p + start, next - start), 0) == GX_NOWHERE) break;
    start = next;
  }
  while ((sides & 2) != 0 && start < end) {
    u32 last = end - 1;
    while (last > start && (text.p[last] & 0xC0) == 0x80) --last;
    if (gx_find(codes, gx_text(text.p + last, end - last), 0) == GX_NOWHERE) break;
    end = last;
  }
  return gx_text(text.p + start, end - start);
}

// After a mismatch, only the last `%` need take one code point more. `escape` is a byte, or negative for none.
GX_OUTLINE_FN bool gx_like(struct GxText text, struct GxText pattern, i64 escape) {
  u32 resume = GX_NOWHERE;
  u32 resume_text = 0;
  for (u32 at = 0, next = 0; at < text.n || next < pattern.n;) {
    const bool is_escaped = next + 1 < pattern.n && pattern.p[next] == escape;
    const i32 wanted = next < pattern.n ? pattern.p[next + (is_escaped ? 1 : 0)] : -1;
    next += is_escaped ? 2 : 1;
    if (wanted == '%' && !is_escaped) {
      resume = next;
      resume_text = at;
    } else if (at < text.n && wanted == '_' && !is_escaped) {
      at = gx_skip_codes(text, at, 1);
    } else if (at < text.n && wanted == text.p[at]) {
      ++at;
    } else {
      if (resume == GX_NOWHERE || resume_text >= text.n) return false;
      next = resume;
      at = resume_text = gx_skip_codes(text, resume_text, 1);
    }
  }
  return true;
}

// From 1, or 0.
GX_OUTLINE_FN i64 gx_list_find_text(struct GxText list, struct GxText text) {
  for (i64 place = 1; place <= gx_list_size(list); ++place) {
    if (gx_list_has(list, place) && gx_text_equal(gx_list_text(list, place), text)) return place;
  }
  return 0;
}

GX_OUTLINE_FN i64 gx_list_find_word(struct GxText list, i64 word) {
  for (i64 place = 1; place <= gx_list_size(list); ++place) {
    if (gx_list_has(list, place) && gx_list_word(list, place) == word) return place;
  }
  return 0;
}
