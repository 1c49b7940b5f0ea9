// A list is a string of bytes, so that it goes wherever text can. No bytes are the empty list. Any other has its count,
// then for each element where its bytes end, then those bytes. An element that is not text is a word.

#define GX_LIST_NULL_BIT 0x80000000U

GX_FN u32 gx_list_slot(struct GxText list, u32 slot) { return (u32)gx_load_bytes(list.p + 4 * (u64)slot, 4); }

GX_FN i64 gx_list_size(struct GxText list) { return list.n == 0 ? 0 : gx_list_slot(list, 0); }

// Whether it has an element that is not null at that place, from 1.
GX_FN bool gx_list_has(struct GxText list, i64 place) {
  return place >= 1 && place <= gx_list_size(list) && (gx_list_slot(list, (u32)place) & GX_LIST_NULL_BIT) == 0;
}

GX_FN struct GxText gx_list_text(struct GxText list, i64 place) {
  if (!gx_list_has(list, place)) return gx_text(list.p, 0);
  const u32 start = place == 1 ? 4 + 4 * gx_list_slot(list, 0) : gx_list_slot(list, (u32)place - 1) & ~GX_LIST_NULL_BIT;
  return gx_text(list.p + start, gx_list_slot(list, (u32)place) - start);
}

GX_FN i64 gx_list_word(struct GxText list, i64 place) {
  return gx_list_has(list, place) ? (i64)gx_load_bytes(gx_list_text(list, place).p, 8) : 0;
}

// The place of a text in a list that is sorted by its bytes, from 1, or 0.
GX_OUTLINE_FN i64 gx_list_search(struct GxText list, struct GxText text) {
  i64 low = 1;
  for (i64 high = gx_list_size(list); low < high;) {
    const i64 middle = (low + high) / 2;
    if (gx_text_less(gx_list_text(list, middle), text)) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return gx_list_has(list, low) && gx_text_equal(gx_list_text(list, low), text) ? low : 0;
}
