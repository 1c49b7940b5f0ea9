// <graphynx/kernel/skeleton.h> in WGSL, which explains the tiles. A scan takes several passes here, since WebGPU
// does not promise that a group goes on while another waits for it.
// Before it come PATTERN, the sizes of the elements, and the functions element, combine and identity, on the bytes of a
// value as a vec2u. `tables` holds a GxPass.
// The arrays are all writable, because WebGPU lets no buffer be bound in two ways.
@group(0) @binding(3) var<storage, read_write> array_a: array<vec4u>;
@group(0) @binding(4) var<storage, read_write> array_b: array<vec4u>;
@group(0) @binding(6) var<storage, read_write> totals: array<vec2u>;
// The same as array_out.
@group(0) @binding(7) var<storage, read_write> packs_out: array<vec4u>;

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
  let high = select(0u, array_a[at / 16][at / 4 % 4 | 1], SIZE_A == 8);
  return vec2u(array_a[at / 16][at / 4 % 4] >> (8 * (at % 4)), high);
}

fn load_b(i: u32) -> vec2u {
  let at = (tables[10] + i) * SIZE_B;
  let high = select(0u, array_b[at / 16][at / 4 % 4 | 1], SIZE_B == 8);
  return vec2u(array_b[at / 16][at / 4 % 4] >> (8 * (at % 4)), high);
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

// What matters for speed is written out, because wgpu guards each loop in a way that keeps drivers from unrolling it.
alias Four = array<vec2u, 4>;

// Then four elements are one access.
fn is_packed() -> bool { return SIZE_A == 4 && SIZE_B == 4 && (tables[8] | tables[10]) % 4 == 0; }

fn pack_at(i: u32) -> Four {
  let a = array_a[(tables[8] + i) / 4];
  let b = array_b[(tables[10] + i) / 4];
  return Four(element(vec2u(a.x, 0), vec2u(b.x, 0), index_of(i)), element(vec2u(a.y, 0), vec2u(b.y, 0), index_of(i + 1)),
              element(vec2u(a.z, 0), vec2u(b.z, 0), index_of(i + 2)), element(vec2u(a.w, 0), vec2u(b.w, 0), index_of(i + 3)));
}

fn packs_at(i: u32) -> array<Four, 4> { return array(pack_at(i), pack_at(i + 512), pack_at(i + 1024), pack_at(i + 1536)); }

fn store_pack(i: u32, pack: Four) { packs_out[(tables[12] + i) / 4] = vec4u(pack[0].x, pack[1].x, pack[2].x, pack[3].x); }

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

fn map_tile(group: u32, me: u32) {
  if !is_packed() || SIZE_OUT != 4 || tables[12] % 4 != 0 || 2048 * group + 2048 > tables[0] {
    for (var row = 0u; row < 4; row++) { map_four(2048 * group + 512 * row + me); }
    return;
  }
  let i = 2048 * group + 4 * me;
  let rows = packs_at(i);
  store_pack(i, rows[0]);
  store_pack(i + 512, rows[1]);
  store_pack(i + 1024, rows[2]);
  store_pack(i + 1536, rows[3]);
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

fn addend_at(i: u32) -> vec2u {
  if i >= tables[0] { return identity(); }
  if has(READS_TOTALS) { return totals[tables[3] + i]; }
  return element_at(i);
}

fn addends_at(i: u32) -> Four { return Four(addend_at(i), addend_at(i + 1), addend_at(i + 2), addend_at(i + 3)); }

fn total_of(pack: Four) -> vec2u { return combine(combine(combine(pack[0], pack[1]), pack[2]), pack[3]); }

fn scan_one(i: u32, before: vec2u, value: vec2u) -> vec2u {
  let after = combine(before, value);
  if i >= tables[0] { return after; }
  if has(READS_TOTALS) { totals[tables[3] + i] = before; } else { store(i, select(after, before, PATTERN == EXCLUSIVE_SCAN)); }
  return after;
}

fn scan_pack(i: u32, before: vec2u, pack: Four) {
  scan_one(i + 3, scan_one(i + 2, scan_one(i + 1, scan_one(i, before, pack[0]), pack[1]), pack[2]), pack[3]);
}

fn fold_tile(group: u32, me: u32) {
  let i = 2048 * group + 4 * me;
  var rows: array<Four, 4>;
  if is_packed() && 2048 * group + 2048 <= tables[0] && !has(READS_TOTALS) {
    rows = packs_at(i);
  } else {
    rows = array(addends_at(i), addends_at(i + 512), addends_at(i + 1024), addends_at(i + 1536));
  }
  packs[me] = total_of(rows[0]);
  packs[128 + me] = total_of(rows[1]);
  packs[256 + me] = total_of(rows[2]);
  packs[384 + me] = total_of(rows[3]);
  let prefix = select(identity(), totals[tables[4] + group], has(HAS_PREFIX));
  storageBarrier();
  let total = scan_packs(me, prefix);
  if me == 0 && has(WRITES_TOTAL) { totals[tables[4] + group] = total; }
  if me == 0 && has(WRITES_RESULT) { store(0, total); }
  if PATTERN == REDUCE || !has(SCANS) { return; }

  scan_pack(i, packs[me], rows[0]);
  scan_pack(i + 512, packs[128 + me], rows[1]);
  scan_pack(i + 1024, packs[256 + me], rows[2]);
  scan_pack(i + 1536, packs[384 + me], rows[3]);
}
