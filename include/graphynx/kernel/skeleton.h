// Every kernel over arrays, in the C subset that CUDA, HIP and OpenCL share. Whoever includes it has defined the types
// GxA, GxB, GxOut and GxArguments, GX_PATTERN, and gx_element, gx_combine and gx_identity. Those are generated from a
// trace, or call a user's C++.
//
// A group takes a tile of some rows of 128 packs of 4 elements, and a thread one pack of each row. So memory is read in
// whole lines, and the packs still stand in order for a fold that does not commute.

#define GX_GATHER 1
#define GX_SCATTER 2
#define GX_REDUCE 3
#define GX_EXCLUSIVE_SCAN 5
#define GX_ROW 512
// Memory is fastest when a group does little. But a scan's groups wait for each other, and so need more in flight.
#define GX_ROWS (GX_PATTERN < GX_GATHER ? 2 : (GX_PATTERN > GX_REDUCE ? 8 : 4))
#define GX_TILE (GX_ROWS * GX_ROW)
#define GX_PACKS (GX_ROWS * GX_GROUP_SIZE)

// The flags of GxPass.
#define GX_READS_TOTALS 1
#define GX_HAS_PREFIX 2

#define GX_WRITES_RESULT 16
#define GX_CLEARS 32

// A scan sees the totals as words: two for what the window before it came to, a count of tiles begun, and then slots.
#define GX_TICKET_WORD 2
#define GX_SLOT_WORDS (sizeof(GxOut) == 8 ? 2 : 1)

typedef struct __attribute__((aligned(16))) {
  GxOut values[GX_PACKS + 256];
  u32 ticket;
} GxShared;

typedef struct __attribute__((aligned(4 * sizeof(GxA)))) {
  GxA at[4];
} GxPackA;
typedef struct __attribute__((aligned(4 * sizeof(GxB)))) {
  GxB at[4];
} GxPackB;
typedef struct __attribute__((aligned(4 * sizeof(GxOut)))) {
  GxOut at[4];
} GxPackOut;

// The arrays, from the group's tile on.
typedef struct {
  GX_GLOBAL const GxA* a;
  GX_GLOBAL const GxB* b;
  GX_GLOBAL GxOut* out;
  u64 first;
  u32 count;
  bool is_packed;
} GxTile;

// No body is called for a place past the end.
GX_FN void gx_load_tile(const GxArguments* args, GxTile tile, GxOut* values) {
  GxPackA a[GX_ROWS];
  GxPackB b[GX_ROWS];
  if (tile.is_packed) {
    GX_UNROLL for (u32 row = 0; row < GX_ROWS; ++row) {
      a[row] = ((GX_GLOBAL const GxPackA*)(tile.a + row * GX_ROW))[gx_local_thread()];
      b[row] = ((GX_GLOBAL const GxPackB*)(tile.b + row * GX_ROW))[gx_local_thread()];
    }
  } else {
    GX_UNROLL for (u32 k = 0; k < 4 * GX_ROWS; ++k) {
      const u32 i = k / 4 * GX_ROW + 4 * gx_local_thread() + k % 4;
      a[k / 4].at[k % 4] = i < tile.count ? tile.a[i] : 0;
      b[k / 4].at[k % 4] = i < tile.count ? tile.b[i] : 0;
    }
  }
  GX_UNROLL for (u32 k = 0; k < 4 * GX_ROWS; ++k) {
    const u32 i = k / 4 * GX_ROW + 4 * gx_local_thread() + k % 4;
    values[k] =
        i < tile.count ? gx_element(args, a[k / 4].at[k % 4], b[k / 4].at[k % 4], tile.first + i) : gx_identity(args);
  }
}

GX_FN void gx_store_tile(GxTile tile, const GxOut* values) {
  if (tile.is_packed) {
    GX_UNROLL for (u32 row = 0; row < GX_ROWS; ++row) {
      GxPackOut pack;
      GX_UNROLL for (u32 k = 0; k < 4; ++k) pack.at[k] = values[4 * row + k];
      ((GX_GLOBAL GxPackOut*)(tile.out + row * GX_ROW))[gx_local_thread()] = pack;
    }
  } else {
    GX_UNROLL for (u32 k = 0; k < 4 * GX_ROWS; ++k) {
      const u32 i = k / 4 * GX_ROW + 4 * gx_local_thread() + k % 4;
      if (i < tile.count) tile.out[i] = values[k];
    }
  }
}

// A negative index converts to a huge one.
GX_FN void gx_move_tile(const GxArguments* args, GxTile tile, GX_GLOBAL const GxA* source, GX_GLOBAL GxOut* target) {
  GX_UNROLL_4 for (u32 i = gx_local_thread(); i < tile.count; i += GX_GROUP_SIZE) {
    const u64 place = (u64)tile.b[i] - args->pass.base;
    if (place >= args->pass.bound) continue;
    if (GX_PATTERN == GX_GATHER) {
      tile.out[i] = gx_element(args, source[place], 0, tile.first + i);
    } else {
      target[place] = gx_element(args, tile.a[i], 0, tile.first + i);
    }
  }
}

// Gives the tile's total. For a scan, it leaves in the shared value of each pack all that comes before it.
GX_FN GxOut gx_scan_packs(const GxArguments* args, const GxOut* values, GX_LOCAL GxOut* shared) {
  const u32 me = gx_local_thread();
  GX_UNROLL for (u32 row = 0; row < GX_ROWS; ++row) {
    const GxOut* pack = values + 4 * row;
    shared[row * GX_GROUP_SIZE + me] =
        gx_combine(args, gx_combine(args, pack[0], pack[1]), gx_combine(args, pack[2], pack[3]));
  }
  GX_LOCAL GxOut* own = shared + GX_ROWS * me;
  gx_barrier();
  GxOut total = gx_combine(args, gx_combine(args, own[0], own[1]), gx_combine(args, own[2], own[3]));
  GX_UNROLL for (u32 k = 4; k < GX_ROWS; k += 2) total = gx_combine(args, total, gx_combine(args, own[k], own[k + 1]));
  GX_UNROLL for (u32 round = 0; round < 7; ++round) {
    GX_LOCAL GxOut* others = shared + GX_PACKS + round % 2 * GX_GROUP_SIZE;
    others[me] = total;
    gx_barrier();
    if (me >= 1U << round) total = gx_combine(args, others[me - (1U << round)], total);
  }
  GX_LOCAL GxOut* totals = shared + GX_PACKS + GX_GROUP_SIZE;
  totals[me] = total;
  gx_barrier();
  if (GX_PATTERN != GX_REDUCE) {
    GxOut before = me == 0 ? gx_identity(args) : totals[me - 1];
    GX_UNROLL for (u32 k = 0; k < GX_ROWS; ++k) {
      const GxOut value = own[k];
      own[k] = before;
      before = gx_combine(args, before, value);
    }
  }
  return totals[GX_GROUP_SIZE - 1];
}

GX_FN void gx_reduce_tile(const GxArguments* args, GxTile tile, GX_GLOBAL GxOut* result, GX_GLOBAL GxOut* totals,
                          GX_LOCAL GxOut* shared) {
  const u32 flags = args->pass.flags;
  GxOut values[4 * GX_ROWS];
  if (flags & GX_READS_TOTALS) {
    GX_GLOBAL const GxOut* below = totals + args->pass.from + gx_group() * GX_TILE;
    GX_UNROLL for (u32 k = 0; k < 4 * GX_ROWS; ++k) {
      const u32 i = k / 4 * GX_ROW + 4 * gx_local_thread() + k % 4;
      values[k] = i < tile.count ? below[i] : gx_identity(args);
    }
  } else {
    gx_load_tile(args, tile, values);
  }
  GxOut total = gx_scan_packs(args, values, shared);
  if (gx_local_thread() != 0) return;
  GX_GLOBAL GxOut* above = totals + args->pass.above + gx_group();
  if (flags & GX_HAS_PREFIX) total = gx_combine(args, *above, total);
  *above = total;
  if (flags & GX_WRITES_RESULT) *result = total;
}

// Level 0 has a slot for the total of each tile, level 1 for that of each 32 tiles, and so on. Each word of a slot says
// that it is there, so no fence is needed.
typedef union {
  u32 halves[2];
  GxOut value;
} GxHalves;

GX_FN volatile GX_GLOBAL u64* gx_slot(const GxArguments* args, GX_GLOBAL GxOut* totals, u32 level, u32 place) {
  const u32 tiles = (args->pass.count + GX_TILE - 1) / GX_TILE;
  GX_UNROLL for (u32 below = 0; below < 3; ++below) place += below < level ? tiles >> 5 * below : 0;
  return (volatile GX_GLOBAL u64*)totals + GX_TICKET_WORD + 1 + GX_SLOT_WORDS * place;
}

// Between its groups, OpenCL keeps only atomics coherent.
#ifdef __OPENCL_VERSION__
#define GX_SET_SLOT(place, word) gx_atomic_max64(place, word)
#define GX_GET_SLOT(place) gx_atomic_add64(place, 0)
#else
#define GX_SET_SLOT(place, word) *(place) = (word)
#define GX_GET_SLOT(place) *(place)
#endif

GX_FN void gx_publish(volatile GX_GLOBAL u64* slot, GxOut value) {
  GxHalves bits = {{0, 0}};
  bits.value = value;
  GX_UNROLL for (u32 k = 0; k < GX_SLOT_WORDS; ++k) GX_SET_SLOT(slot + k, (u64)1 << 32 | bits.halves[k]);
}

GX_FN GxOut gx_await(volatile GX_GLOBAL u64* slot) {
  GxHalves bits = {{0, 0}};
  GX_UNROLL for (u32 k = 0; k < GX_SLOT_WORDS; ++k) {
    u64 word = 0;
    while (word == 0) word = GX_GET_SLOT(slot + k);
    bits.halves[k] = (u32)word;
  }
  return bits.value;
}

// The total of the tiles before this one. In base 32, each digit of its number says how many slots of a level that
// takes. The grouping is fixed, unlike that of a decoupled look-back, so floats come out the same in every run.
GX_FN GxOut gx_look_back(const GxArguments* args, u32 number, GxOut own, GX_GLOBAL GxOut* totals,
                         GX_LOCAL GxOut* shared) {
  const u32 me = gx_local_thread();
  const u32 level = 3 - me / 32;
  const u32 place = number >> 5 * level;
  const bool has_slot = me % 32 < place % 32;
  volatile GX_GLOBAL u64* slot = gx_slot(args, totals, level, place / 32 * 32 + me % 32);
  if (me == 0) gx_publish(gx_slot(args, totals, 0, number), own);
  // The last of 32 gives their total before it waits for the levels above, or all would wait in a chain.
  GX_UNROLL for (u32 below = 0; below < 3; ++below) {
    const bool is_last = (number + 1) % (32U << 5 * below) == 0;
    if (is_last && level == below && has_slot) shared[me] = gx_await(slot);
    gx_barrier();
    if (is_last && me == 96 - 32 * below) {
      GxOut total = shared[me];
      GX_UNROLL_4 for (u32 k = 1; k < 31; ++k) total = gx_combine(args, total, shared[me + k]);
      shared[160 + below] = gx_combine(args, total, below == 0 ? own : shared[159 + below]);
      gx_publish(gx_slot(args, totals, below + 1, number >> 5 * (below + 1)), shared[160 + below]);
    }
  }
  const GxOut value = has_slot ? gx_await(slot) : gx_identity(args);
  gx_barrier();
  shared[me] = value;
  gx_barrier();
  if (me < 16) {
    GxOut total = shared[8 * me];
    GX_UNROLL for (u32 k = 1; k < 8; ++k) total = gx_combine(args, total, shared[8 * me + k]);
    shared[128 + me] = total;
  }
  gx_barrier();
  GxOut before = args->pass.flags & GX_HAS_PREFIX ? totals[args->pass.from] : gx_identity(args);
  GX_UNROLL_4 for (u32 k = 0; k < 16; ++k) before = gx_combine(args, before, shared[128 + k]);
  return before;
}

GX_FN void gx_scan_tile(const GxArguments* args, GxTile tile, u32 number, GX_GLOBAL GxOut* totals,
                        GX_LOCAL GxOut* shared) {
  GxOut values[4 * GX_ROWS];
  gx_load_tile(args, tile, values);
  const GxOut total = gx_scan_packs(args, values, shared);
  gx_barrier();
  const GxOut prefix = gx_look_back(args, number, total, totals, shared + GX_PACKS);
  if (gx_local_thread() == 0 && number == (args->pass.count - 1) / GX_TILE)
    totals[args->pass.above] = gx_combine(args, prefix, total);
  GX_UNROLL for (u32 row = 0; row < GX_ROWS; ++row) {
    GxOut before = gx_combine(args, prefix, shared[row * GX_GROUP_SIZE + gx_local_thread()]);
    GX_UNROLL for (u32 k = 4 * row; k < 4 * row + 4; ++k) {
      const GxOut after = gx_combine(args, before, values[k]);
      values[k] = GX_PATTERN == GX_EXCLUSIVE_SCAN ? before : after;
      before = after;
    }
  }
  gx_store_tile(tile, values);
}

GX_FN void gx_run_tile(const GxArguments* args, GX_GLOBAL const GxA* a, GX_GLOBAL const GxB* b, GX_GLOBAL GxOut* out,
                       GX_GLOBAL GxOut* totals, GX_LOCAL GxShared* shared) {
  u32 number = gx_group();
  if (GX_PATTERN > GX_REDUCE) {
    GX_GLOBAL u64* words = (GX_GLOBAL u64*)totals + GX_TICKET_WORD;
    if (args->pass.flags & GX_CLEARS) {
      for (u32 i = number * GX_TILE + gx_local_thread(); i < (number + 1) * GX_TILE; i += GX_GROUP_SIZE) words[i] = 0;
      return;
    }
    // Tiles are taken in the order in which groups start, so a group waits only for ones that are running.
    if (gx_local_thread() == 0)
      shared->ticket = args->pass.count > GX_TILE ? gx_atomic_add32((GX_GLOBAL u32*)words, 1) : 0;
    gx_barrier();
    number = shared->ticket;
  }
  const u32 start = number * GX_TILE;
  a += args->pass.a;
  b += args->pass.b;
  out += args->pass.out;
  GxTile tile;
  tile.a = a + start;
  tile.b = b + start;
  tile.out = out + start;
  tile.first = args->pass.first + start;
  tile.count = args->pass.count - start < GX_TILE ? args->pass.count - start : GX_TILE;
  tile.is_packed =
      tile.count == GX_TILE && (args->pass.a | args->pass.b | (GX_PATTERN == GX_REDUCE ? 0 : args->pass.out)) % 4 == 0;
  if (GX_PATTERN == GX_GATHER || GX_PATTERN == GX_SCATTER) {
    gx_move_tile(args, tile, a, out);
  } else if (GX_PATTERN == GX_REDUCE) {
    gx_reduce_tile(args, tile, out, totals, shared->values);
  } else if (GX_PATTERN > GX_REDUCE) {
    gx_scan_tile(args, tile, number, totals, shared->values);
  } else {
    GxOut values[4 * GX_ROWS];
    gx_load_tile(args, tile, values);
    gx_store_tile(tile, values);
  }
}
