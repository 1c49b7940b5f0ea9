// What generated kernels call.

GX_FN struct GxText gx_load_text(GX_GLOBAL const u8* work, GX_GLOBAL const u8* tables, u64 ref) {
  return gx_text_at((ref & GX_IN_TABLES) != 0 ? tables : work, ref & ~GX_IN_TABLES);
}

GX_FN u64 gx_store_text(GxContext* cx, struct GxText text) {
  if (text.n == 0) return 0;
  const u64 in_tables = (u64)text.p - (u64)cx->tables;
  if (in_tables < GX_CONST_WORDS(cx->tables, 0)[GX_PARAMETER_TABLES_SIZE])
    return gx_text_ref(in_tables, text.n) | GX_IN_TABLES;
  return gx_text_ref((u64)text.p - (u64)cx->work, text.n);
}

GX_OUTLINE_FN void gx_report_fault(GX_GLOBAL u64* counters, GX_GLOBAL u64* faults, u64 site, u64 origin, u64 a, u64 b) {
  GX_GLOBAL u64* fault = faults + GX_FAULT_WORDS * gx_atomic_add64(counters + GX_COUNTER_FAULTS, 1);
  fault[0] = site;
  fault[1] = origin;
  fault[2] = a;
  fault[3] = b;
}

// See LookupTable::probe.
GX_FN i64 gx_probe(GX_GLOBAL const u8* tables, GX_GLOBAL const u64* lookup, const u64* words, u32 word_count,
                   const struct GxText* texts, u32 text_count, bool keys_repeat) {
  GX_GLOBAL const u32* slots = (GX_GLOBAL const u32*)(tables + lookup[GX_LOOKUP_SLOTS]);
  const u32 shift = (u32)lookup[GX_LOOKUP_SHIFT];
  u64 hash = 0;
  for (u32 i = 0; i < word_count; ++i) hash = gx_hash(hash, words[i]);
  for (u64 slot = hash >> shift;; slot = (slot + 1) & (~(u64)0 >> shift)) {
    const u64 number = slots[slot];
    if (number == 0) return 0;
    GX_GLOBAL const u64* entry =
        GX_CONST_WORDS(tables, lookup[GX_LOOKUP_ENTRIES]) + number * (word_count + text_count + 1);
    bool same = true;
    for (u32 i = 0; i < word_count; ++i) same = same && entry[i] == words[i];
    for (u32 i = 0; i < text_count; ++i) {
      same = same && (!gx_key_is_hashed(words[i]) ||
                      gx_text_equal(gx_text_at(tables + lookup[GX_LOOKUP_BYTES], entry[word_count + i]), texts[i]));
    }
    if (same) return (i64)(keys_repeat ? entry[word_count + text_count] : number);
  }
}

// After the scan: how many rows (channel 0) or bytes of text (channel 1) come before this row.
GX_FN u64 gx_before(GX_GLOBAL const u64* slab, u64 stride, u64 row, u32 channel) {
  return slab[GX_SLAB_GROUP_SUMS * stride + 2 * (row / GX_GROUP_SIZE) + channel] +
         slab[(GX_SLAB_ROWS_BEFORE + channel) * stride + row];
}

// The row that a repeat belongs to: the last one that has no more than `repeat` repeats before it.
GX_FN u64 gx_repeated_row(GX_GLOBAL const u64* slab, u64 stride, u64 rows, u64 repeat) {
  u64 low = 0;
  for (u64 high = rows; high - low > 1;) {
    const u64 middle = (low + high) / 2;
    if (gx_before(slab, stride, middle, 0) <= repeat) {
      low = middle;
    } else {
      high = middle;
    }
  }
  return low;
}

GX_FN f32x4 gx_add4(f32x4 sum, f32x4 more) {
  sum.x += more.x;
  sum.y += more.y;
  sum.z += more.z;
  sum.w += more.w;
  return sum;
}

GX_FN f32x4 gx_fma4(f32 value, f32x4 weights, f32x4 sum) {
  sum.x = fma(value, weights.x, sum.x);
  sum.y = fma(value, weights.y, sum.y);
  sum.z = fma(value, weights.z, sum.z);
  sum.w = fma(value, weights.w, sum.w);
  return sum;
}

GX_FN void gx_put4(f32* to, f32x4 sum, bool relu) {
  to[0] = relu && sum.x < 0 ? 0 : sum.x;
  to[1] = relu && sum.y < 0 ? 0 : sum.y;
  to[2] = relu && sum.z < 0 ? 0 : sum.z;
  to[3] = relu && sum.w < 0 ? 0 : sum.w;
}
