// One round of a merge sort of keys that are two words each, and all different. Runs of `width` keys are merged in
// pairs: a key's place is its own in its run, plus the count of those below it in the other.
GX_KERNEL merge_runs(GX_GLOBAL u8* work, u64 from_at, u64 to_at, u64 count, u64 width) {
  const u64 own = gx_thread();
  if (own >= count) return;
  GX_GLOBAL const u64* from = (GX_GLOBAL const u64*)(work + from_at);
  const u64 low = from[2 * own];
  const u64 high = from[2 * own + 1];
  const u64 other = (own & ~(width - 1)) ^ width;
  const u64 start = other < count ? other : count;
  u64 below = start;
  for (u64 end = other + width < count ? other + width : count; below < end;) {
    const u64 middle = (below + end) / 2;
    if (from[2 * middle + 1] < high || (from[2 * middle + 1] == high && from[2 * middle] < low)) {
      below = middle + 1;
    } else {
      end = middle;
    }
  }
  GX_GLOBAL u64* to = (GX_GLOBAL u64*)(work + to_at) + 2 * ((own & ~width) + below - start);
  to[0] = low;
  to[1] = high;
}

// A key for each group: its entry, and where it first appeared. An entry is `stride` words.
GX_KERNEL list_groups(GX_GLOBAL u8* keys, GX_GLOBAL const u8* groups, u64 entries_at, u64 stride, u64 position_word,
                      u64 count) {
  const u64 own = gx_thread();
  if (own >= count) return;
  GX_GLOBAL u64* key = (GX_GLOBAL u64*)keys + 2 * own;
  key[0] = own + 1;
  key[1] = ~((GX_GLOBAL const u64*)(groups + entries_at))[(own + 1) * stride + position_word];
}

// Copies the entries that such keys name, a thread to a word.
GX_KERNEL take_groups(GX_GLOBAL u8* work, GX_GLOBAL const u8* keys, u64 keys_at, GX_GLOBAL const u8* groups,
                      u64 entries_at, u64 stride, u64 words) {
  const u32 own = gx_thread();
  if (own >= words) return;
  const u64 entry = ((GX_GLOBAL const u64*)(keys + keys_at))[2 * (own / (u32)stride)];
  ((GX_GLOBAL u64*)work)[own] = ((GX_GLOBAL const u64*)(groups + entries_at))[entry * stride + own % (u32)stride];
}
