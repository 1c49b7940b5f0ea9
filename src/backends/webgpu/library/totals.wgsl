// An aggregate with no keys. Each thread folds a share of the rows into the states of accumulators.h, which the host
// merges: WebGPU has no 64-bit atomics. `plan` is the branch's lane, the aggregate's place in the code, the words of an
// entry, and then for each accumulator its kind, its offset and its first lane.
@group(1) @binding(0) var<storage, read> plan: array<u32>;
@group(1) @binding(1) var<storage, read_write> entries: array<u64>;

const COUNT = 0u;
const SUM_SIGNED = 1u;
const SUM_FLOAT = 3u;
const LARGEST = 4u;
const BIN_BITS = 26u;
const BINS = 4u;

fn add_float(sum: u32, value: u64) {
  if !is_finite(value) {
    entries[sum] |= select(select(2lu, 4lu, value >= SIGN), 1lu, is_nan64(value)) << 32;
    return;
  }
  let highest = field_of(value) / BIN_BITS + 3;
  let old_top = u32(entries[sum]);
  let top = max(old_top, highest);
  for (var bin = top; bin > old_top && bin + BINS > top; bin--) { entries[sum + 1 + bin % BINS] = 0; }
  entries[sum] += u64(top - old_top);

  let digits = select((value & FRACTION) | (FRACTION + 1), (value & FRACTION) << 1, field_of(value) == 0);
  let shift = field_of(value) % BIN_BITS;
  for (var i = 0u; i < 3 && highest + BINS > top + i; i++) {
    let moved = select(digits >> (((2 - i) * BIN_BITS - shift) & 63), digits << shift, i == 2);
    entries[sum + 1 + (highest - i) % BINS] += as_u64(with_sign_of(moved & ((1lu << BIN_BITS) - 1), as_i64(value)));
  }
}

fn accumulate(kind: u32, state: u32, word: u64) {
  if kind == COUNT {
    entries[state] += 1;
  } else if kind == LARGEST {
    entries[state] = max(entries[state], word);
  } else if kind == SUM_FLOAT {
    add_float(state, word);
  } else {
    entries[state] += word;
    entries[state + 1] += u64(entries[state] < word) - select(0lu, word >> 63, kind == SUM_SIGNED);
  }
}

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
  let rows = input[0];
  let entry = id.x * plan[2];
  for (var word = 0u; word < plan[2]; word++) { entries[entry + word] = 0; }
  for (var at = 3u; at < arrayLength(&plan); at += 3) {
    let lane = plan[at + 2] * rows;
    for (var row = id.x; row < rows; row += 64 * groups.x) {
      if output[plan[0] * rows + row] > plan[1] && output[lane + row] != 0 {
        accumulate(plan[at], entry + plan[at + 1], join(output[lane + rows + row], output[lane + 2 * rows + row]));
      }
    }
  }
}
