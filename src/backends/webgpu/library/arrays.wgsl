// <graphynx/kernel/skeleton.h> in WGSL, which explains the tiles. A scan takes several passes here, since WebGPU
// does not promise that a group goes on while another waits for it.
// Before it come PATTERN, the sizes of the elements, and
// the functions element, combine and identity, on the bytes of a value as a vec2u. `tables` holds a GxPass.
// The arrays are all writable, because WebGPU lets no buffer be bound in two ways.
@group(0) @binding(3) var<storage, read_write> array_a: array<u32>;
@group(0) @binding(4) var<storage, read_write> array_b: array<u32>;
@group(0) @binding(6) var<storage, read_write> totals: array<vec2u>;

var<workgroup> packs: array<vec2u, 768>;

const GATHER = 1;
const SCATTER = 2;
const REDUCE = 3;
const EXCLUSIVE_SCAN = 5;
const READS_TOTALS = 1u;
const HAS_PREFIX = 2u;
const SCANS = 4u;
const WRITES_TOTAL = 8u;
const WRITES_RESULT = 16u;

fn has(flag: u32) -> bool { return (tables[2] & flag) != 0; }

fn load_a(i: u32) -> vec2u {
  let at = (tables[8] + i) * SIZE_A;
  return vec2u(array_a[at / 4] >> (8 * (at % 4)), select(0u, array_a[at / 4 + SIZE_A / 8], SIZE_A == 8));
}

fn load_b(i: u32) -> vec2u {
  let at = (tables[10] + i) * SIZE_B;
  return vec2u(array_b[at / 4] >> (8 * (at % 4)), select(0u, array_b[at / 4 + SIZE_B / 8], SIZE_B == 8));
}

fn store(i: u32, value: vec2u) { store_out(tables[12] + i, value); }

fn index_of(i: u32) -> vec2u { return vec2u(tables[6] + i, tables[7] + u32(tables[6] + i < i)); }
fn element_at(i: u32) -> vec2u { return element(load_a(i), load_b(i), index_of(i)); }

fn move_element(i: u32) {
  let given = load_b(i);
  let high = select(given.y, 0xFFFFFFFFu, INDEX_IS_I32 && given.x >= SIGN32);
  let place = given.x - tables[16];
  if high - u32(given.x < tables[16]) != tables[17] || place >= tables[14] { return; }
  if PATTERN == GATHER {
    store(i, element(load_a(place), vec2u(), index_of(i)));
  } else {
    store(place, element(load_a(i), vec2u(), index_of(i)));
  }
}

// Four loads go out before the first store.
fn map_four(i: u32) {
  if i + 384 >= tables[0] {
    for (var at = i; at < tables[0]; at += 128) { store(at, element_at(at)); }
    return;
  }
  let values = array(element_at(i), element_at(i + 128), element_at(i + 256), element_at(i + 384));
  store(i, values[0]);
  store(i + 128, values[1]);
  store(i + 256, values[2]);
  store(i + 384, values[3]);
}

fn fold_four(at: u32) -> vec2u { return combine(combine(packs[at], packs[at + 1]), combine(packs[at + 2], packs[at + 3])); }

fn scan_packs(me: u32, prefix: vec2u) -> vec2u {
  workgroupBarrier();
  var total = fold_four(4 * me);
  for (var round = 0u; round < 7; round++) {
    let others = 512 + round % 2 * 128;
    packs[others + me] = total;
    workgroupBarrier();
    if me >= (1u << round) { total = combine(packs[others + me - (1u << round)], total); }
  }
  packs[640 + me] = total;
  workgroupBarrier();
  var before = select(combine(prefix, packs[639 + me]), prefix, me == 0);
  for (var at = 4 * me; at < 4 * me + 4; at++) {
    let value = packs[at];
    packs[at] = before;
    before = combine(before, value);
  }
  workgroupBarrier();
  return combine(prefix, packs[767]);
}

fn fold_tile(group: u32, me: u32) {
  var values: array<vec2u, 16>;
  var running = identity();
  for (var k = 0u; k < 16; k++) {
    let i = 2048 * group + k / 4 * 512 + 4 * me + k % 4;
    values[k] = identity();
    if i < tables[0] {
      if has(READS_TOTALS) { values[k] = totals[tables[3] + i]; } else { values[k] = element_at(i); }
    }
    running = select(combine(running, values[k]), values[k], k % 4 == 0);
    packs[k / 4 * 128 + me] = running;
  }
  let prefix = select(identity(), totals[tables[4] + group], has(HAS_PREFIX));
  storageBarrier();
  let total = scan_packs(me, prefix);
  if me == 0 && has(WRITES_TOTAL) { totals[tables[4] + group] = total; }
  if me == 0 && has(WRITES_RESULT) { store(0, total); }
  if PATTERN == REDUCE || !has(SCANS) { return; }

  for (var k = 0u; k < 16; k++) {
    let i = 2048 * group + k / 4 * 512 + 4 * me + k % 4;
    let before = select(running, packs[k / 4 * 128 + me], k % 4 == 0);
    running = combine(before, values[k]);
    if i >= tables[0] { break; }
    if has(READS_TOTALS) { totals[tables[3] + i] = before; } else { store(i, select(running, before, PATTERN == EXCLUSIVE_SCAN)); }
  }
}
