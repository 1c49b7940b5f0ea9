// What the host tells one launch of skeleton.h. Places count elements.

typedef struct {
  u32 count;
  // Always 0. WGSL's library wants a word there that no compiler can know.
  u32 zero;
  u32 flags;
  // A fold works through levels of totals: where this level starts among them, and where the one above does. A scan in
  // one pass finds the total of the windows before it at the first, and leaves its own at the second.
  u32 from;
  u32 above;
  u32 unused;
  // The index that a body sees for the first element.
  u64 first;
  u64 a;
  u64 b;
  u64 out;
  // A gather or a scatter takes the `bound` indices from `base` on.
  u64 bound;
  u64 base;
} GxPass;
