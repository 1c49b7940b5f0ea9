// The state of aggregates, in words that start as zero. Each gives the same bits in whatever order values
// arrive and states merge, and needs only integer atomics.

// One word.
#define GX_COUNT 0
// Two words: a 128-bit sum, low half first.
#define GX_SUM_SIGNED 1
#define GX_SUM_UNSIGNED 2
// A head and GX_BINS bins.
#define GX_SUM_FLOAT 3
// One word: the largest seen, compared unsigned. Minimum and maximum both map their values onto that order.
#define GX_LARGEST 4
// The rank of a row, as `gx_pick_rank` gives it, and the word that the row had. For text that is a reference, and a
// third word has the room behind it.
#define GX_FIRST 5
#define GX_LAST 6
#define GX_FIRST_TEXT 7
#define GX_LAST_TEXT 8

// Never 0, and highest for the row that is wanted.
GX_FN u64 gx_pick_rank(u64 kind, u64 position) {
  return kind == GX_FIRST || kind == GX_FIRST_TEXT ? ~position : position + 1;
}

// A float sum cuts the whole range of f64 into fixed bins of GX_BIN_BITS bits and adds up each bin as an integer,
// with room for 2^37 values. It keeps the GX_BINS highest bins that any value has reached, in a ring, so all
// bits down to 2^-78 of the largest value count.
#define GX_BIN_BITS 26
#define GX_BINS 4
// The low half of the head is the highest bin so far. The high half has these flags.
#define GX_SAW_NAN 1U
#define GX_SAW_INFINITY 2U
#define GX_SAW_MINUS_INFINITY 4U

// A finite f64 is `digits[0]` in bin `top`, plus `digits[1]` and `digits[2]` in the two bins below.
struct GxDigits {
  u32 top;
  u32 flags;
  i64 digits[3];
};

GX_FN struct GxDigits gx_split_float(u64 bits) {
  const u32 exponent = (u32)(bits >> 52) & 0x7FF;
  const u64 fraction = bits & (((u64)1 << 52) - 1);
  const i64 sign = (bits & GX_SIGN_BIT) != 0 ? -1 : 1;
  const bool finite = exponent != 0x7FF;
  const u64 mantissa = !finite ? 0 : (exponent == 0 ? fraction << 1 : fraction | (u64)1 << 52);
  // The value is mantissa * 2^(exponent - 1075), and bin b has the unit 2^(26 (b - 1) - 1075).
  const u32 shift = exponent % GX_BIN_BITS;
  const u64 mask = ((u64)1 << GX_BIN_BITS) - 1;
  struct GxDigits split;
  split.top = finite ? exponent / GX_BIN_BITS + 3 : 0;
  split.flags = finite ? 0 : (fraction != 0 ? GX_SAW_NAN : (sign > 0 ? GX_SAW_INFINITY : GX_SAW_MINUS_INFINITY));
  split.digits[0] = sign * (i64)(mantissa >> (2 * GX_BIN_BITS - shift));
  split.digits[1] = sign * (i64)((mantissa >> (GX_BIN_BITS - shift)) & mask);
  split.digits[2] = sign * (i64)((mantissa << shift) & mask);
  return split;
}

// The bins that enter the ring, when its top rises, take the places of those that fall out.
GX_FN void gx_clear_new_bins(GX_GLOBAL u64* bins, u32 old_top, u32 new_top) {
  for (u32 bin = new_top; bin > old_top && bin + GX_BINS > new_top; --bin) bins[bin % GX_BINS] = 0;
}

GX_FN void gx_add_to_wide_sum(GX_GLOBAL u64* sum, u64 low, u64 high) {
  sum[0] += low;
  sum[1] += high + (sum[0] < low ? 1 : 0);
}

// A reference to text is copied, but not its bytes.
GX_FN void gx_merge_states(u64 kind, GX_GLOBAL u64* into, GX_GLOBAL const u64* from) {
  if (kind == GX_COUNT) {
    into[0] += from[0];
  } else if (kind == GX_LARGEST) {
    into[0] = into[0] > from[0] ? into[0] : from[0];
  } else if (kind >= GX_FIRST) {
    if (from[0] <= into[0]) return;
    into[0] = from[0];
    into[1] = from[1];
  } else if (kind != GX_SUM_FLOAT) {
    gx_add_to_wide_sum(into, from[0], from[1]);
  } else {
    const u32 own_top = (u32)into[0];
    const u32 other_top = (u32)from[0];
    const u32 top = own_top > other_top ? own_top : other_top;
    gx_clear_new_bins(into + 1, own_top, top);
    into[0] = (into[0] | from[0]) >> 32 << 32 | top;
    for (u32 bin = other_top; bin > 0 && bin + GX_BINS > top; --bin) into[1 + bin % GX_BINS] += from[1 + bin % GX_BINS];
  }
}
