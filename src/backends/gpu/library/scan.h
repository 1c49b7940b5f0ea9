// Prefix sums, and the compaction of a slab's live rows for the host.

#define GX_SCAN_RUNS 8
#define GX_SCAN_RUN (GX_GROUP_SIZE / GX_SCAN_RUNS)
#define GX_SCAN_WORDS (GX_GROUP_SIZE + GX_SCAN_RUNS)

// The sum of the values of the threads before this one in its group. Every thread of the group must call it.
GX_FN u64 gx_group_scan(GX_LOCAL u64* scratch, u64 value, u64* total) {
  const u32 me = gx_local_thread();
  scratch[me] = value;
  gx_barrier();
  if (me < GX_SCAN_RUNS) {
    u64 sum = 0;
    for (u32 at = me * GX_SCAN_RUN; at < (me + 1) * GX_SCAN_RUN; ++at) {
      const u64 next = scratch[at];
      scratch[at] = sum;
      sum += next;
    }
    scratch[GX_GROUP_SIZE + me] = sum;
  }
  gx_barrier();
  u64 before = scratch[me];
  *total = 0;
  for (u32 run = 0; run < GX_SCAN_RUNS; ++run) {
    before += run < me / GX_SCAN_RUN ? scratch[GX_GROUP_SIZE + run] : 0;
    *total += scratch[GX_GROUP_SIZE + run];
  }
  gx_barrier();
  return before;
}

// One group shares out `count` items. This thread's are [*first, *last).
GX_FN void gx_share(u64 count, u64* first, u64* last) {
  *first = count * gx_local_thread() / GX_GROUP_SIZE;
  *last = count * (gx_local_thread() + 1) / GX_GROUP_SIZE;
}

GX_KERNEL scan_slab_rows(GX_GLOBAL u8* work, GX_GLOBAL const u8* tables, u64 description, u64 slab_at, u64 stride,
                         u64 rows) {
  GX_SHARED u64 scratch[GX_SCAN_WORDS];
  GX_GLOBAL const u64* sizes = GX_CONST_WORDS(tables, description) + 1;
  GX_GLOBAL u64* slab = GX_WORDS(work, slab_at);
  const u64 row = gx_thread();
  const u64 count = row < rows ? slab[row] : 0;
  u64 bytes = 0;
  for (u64 value = 0; count != 0 && value < sizes[-1]; ++value) {
    if (sizes[value] == GX_SLAB_TEXT) bytes += slab[(GX_SLAB_VALUES + value) * stride + row] & GX_MAX_TEXT_SIZE;
  }
  u64 group_rows = 0;
  u64 group_bytes = 0;
  slab[GX_SLAB_ROWS_BEFORE * stride + row] = gx_group_scan(scratch, count, &group_rows);
  slab[GX_SLAB_BYTES_BEFORE * stride + row] = gx_group_scan(scratch, bytes, &group_bytes);
  if (gx_local_thread() == 0) {
    slab[GX_SLAB_GROUP_SUMS * stride + 2 * gx_group()] = group_rows;
    slab[GX_SLAB_GROUP_SUMS * stride + 2 * gx_group() + 1] = group_bytes;
  }
}

// One group. It leaves the slab's rows and bytes of text at `totals`.
GX_KERNEL scan_slab_groups(GX_GLOBAL u8* work, u64 slab_at, u64 stride, u64 totals) {
  GX_SHARED u64 scratch[GX_SCAN_WORDS];
  GX_GLOBAL u64* sums = GX_WORDS(work, slab_at) + GX_SLAB_GROUP_SUMS * stride;
  u64 first = 0;
  u64 last = 0;
  gx_share(stride / GX_GROUP_SIZE, &first, &last);
  u64 rows = 0;
  u64 bytes = 0;
  for (u64 group = first; group < last; ++group) {
    rows += sums[2 * group];
    bytes += sums[2 * group + 1];
  }
  u64 all_rows = 0;
  u64 all_bytes = 0;
  rows = gx_group_scan(scratch, rows, &all_rows);
  bytes = gx_group_scan(scratch, bytes, &all_bytes);
  for (u64 group = first; group < last; ++group) {
    rows += sums[2 * group];
    bytes += sums[2 * group + 1];
    sums[2 * group] = rows - sums[2 * group];
    sums[2 * group + 1] = bytes - sums[2 * group + 1];
  }
  if (gx_local_thread() == 0) {
    GX_WORDS(work, totals)[0] = all_rows;
    GX_WORDS(work, totals)[1] = all_bytes;
  }
}

// Packs the live rows: an array for each value, each starting on a word, with sizes standing for text. The text itself
// follows them, row after row. What there is no room for is left out.
GX_KERNEL pack_slab(GX_GLOBAL u8* work, GX_GLOBAL const u8* tables, u64 description, u64 slab_at, u64 stride, u64 rows,
                    u64 row_room, u64 arrays_at, u64 text_at, u64 text_room) {
  GX_GLOBAL const u64* sizes = GX_CONST_WORDS(tables, description) + 1;
  GX_GLOBAL const u64* slab = GX_WORDS(work, slab_at);
  const u64 row = gx_thread();
  if (row >= rows || slab[row] == 0) return;
  const u64 place = gx_before(slab, stride, row, 0);
  if (place >= row_room) return;
  u64 bytes = gx_before(slab, stride, row, 1);
  GX_GLOBAL u8* array = work + arrays_at;
  for (u64 value = 0; value < sizes[-1]; ++value) {
    u64 word = slab[(GX_SLAB_VALUES + value) * stride + row];
    u64 size = sizes[value];
    if (size == GX_SLAB_TEXT) {
      const struct GxText text = gx_load_text(work, tables, word);
      if (bytes + text.n > text_room) return;
      for (u32 at = 0; at < text.n; ++at) work[text_at + bytes++] = text.p[at];
      word = text.n;
      size = 4;
    }
    if (size == 1) array[place] = (u8)word;
    if (size == 4) ((GX_GLOBAL u32*)array)[place] = (u32)word;
    if (size == 8) ((GX_GLOBAL u64*)array)[place] = word;
    array += (row_room * size + 7) / 8 * 8;
  }
}
