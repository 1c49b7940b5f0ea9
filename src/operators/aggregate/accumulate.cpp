#include "operators/aggregate/accumulate.hpp"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "operators/aggregate/accumulate.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace graphynx::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr std::size_t block_rows = GroupBlock::most_rows;

using Lanes = hn::CappedTag<u64, 8>;
using Words = hn::Vec<Lanes>;

HWY_INLINE Words all(u64 word) { return hn::Set(Lanes(), word); }

// The digit that `gx_split_float` gives each finite float in one bin.
HWY_INLINE Words digits_in_bin(Words bits, u32 bin) {
  const Words exponent = hn::And(hn::ShiftRight<52>(bits), all(0x7FF));
  const Words fraction = hn::And(bits, all((u64{1} << 52) - 1));
  const Words mantissa =
      hn::IfThenElse(hn::Eq(exponent, all(0)), hn::Add(fraction, fraction), hn::Or(fraction, all(u64{1} << 52)));
  const Words unit = all(u64{GX_BIN_BITS} * (u64{bin} - 1));
  const auto shifted = [&](Words by, auto shift) HWY_ATTR {
    return hn::IfThenElseZero(hn::Lt(by, all(64)), shift(mantissa, hn::And(by, all(63))));
  };
  const Words up = shifted(hn::Sub(exponent, unit), [](Words a, Words b) HWY_ATTR { return hn::Shl(a, b); });
  const Words down = shifted(hn::Sub(unit, exponent), [](Words a, Words b) HWY_ATTR { return hn::Shr(a, b); });
  const Words digit = hn::And(hn::Or(up, down), all((u64{1} << GX_BIN_BITS) - 1));
  const Words sign = hn::Sub(all(0), hn::ShiftRight<63>(bits));
  return hn::Sub(hn::Xor(digit, sign), sign);
}

// The values that count, with zeros for the others and after the last. Returns their highest bin, or 0 if there are
// none or one is not finite.
template <class Counts>
HWY_INLINE u32 gather_floats(const Addends& addends, const Counts& counts, u64* HWY_RESTRICT values) {
  const Addends local = addends;
  u64 largest = 0;
  u64 any = 0;
  for (std::size_t row = 0; row < local.rows; ++row) {
    const u64 mask = 0 - u64{counts(row)};
    values[row] = local.words[row] & mask;
    largest = std::max(largest, values[row] & ~GX_SIGN_BIT);
    any |= mask;
  }
  std::fill(values + local.rows, values + round_up(local.rows, hn::Lanes(Lanes())), 0);
  return any != 0 ? gx_split_float(largest).top : 0;
}

void add_floats_to_total(const Addends& addends, const u8* alive, u64* sum) {
  const auto counts = [valid = addends.valid, alive](std::size_t row) {
    return static_cast<u8>(valid[row] & alive[row]);
  };
  alignas(64) u64 values[block_rows];
  const u32 highest = gather_floats(addends, counts, values);
  if (highest == 0) {
    for (std::size_t row = 0; row < addends.rows; ++row) {
      if (counts(row) != 0) add_to_float_sum(sum, gx_split_float(values[row]));
    }
    return;
  }
  add_to_float_sum(sum, {highest, 0, {}});
  const auto top = static_cast<u32>(sum[0]);
  for (u32 bin = top; bin > 0 && bin + GX_BINS > top; --bin) {
    Words total = all(0);
    for (std::size_t row = 0; row < addends.rows; row += hn::Lanes(Lanes()))
      total = hn::Add(total, digits_in_bin(hn::Load(Lanes(), values + row), bin));
    sum[1 + bin % GX_BINS] += hn::ReduceSum(Lanes(), total);
  }
}

// Most sums have reached the block's highest bin, and gone no further. Those take all their digits in one addition.
void add_floats(const Addends& addends, const u32* places, u64* states) {
  const std::size_t rows = addends.rows;
  alignas(64) u64 values[block_rows];
  const u32 top = gather_floats(addends, [places](std::size_t row) { return places[row] != 0; }, values);
  alignas(64) u64 digits[block_rows][GX_BINS];
  static_assert(GX_BINS == 4);
  for (std::size_t row = 0; row < rows; row += hn::Lanes(Lanes())) {
    const Words bits = hn::Load(Lanes(), values + row);
    const auto at = [&](u32 place) HWY_ATTR { return digits_in_bin(bits, top - (top - place) % GX_BINS); };
    hn::StoreInterleaved4(at(0), at(1), at(2), at(3), Lanes(), digits[row]);
  }
  const hn::CappedTag<u64, GX_BINS> ring;
  states[0] = top;
  // An empty sum whose first value reaches that bin can be made one of them.
  const bool are_many_new = rows > 2 && (states[places[0]] == 0 || states[places[1]] == 0 || states[places[2]] == 0 ||
                                         states[places[rows - 1]] == 0);
  for (std::size_t row = 0; row < rows; ++row) {
    u64* const sum = states + places[row];
    if (are_many_new) sum[0] |= (sum[0] == 0) & (gx_split_float(values[row]).top == top) ? top : 0;
    if (HWY_UNLIKELY(static_cast<u32>(sum[0]) != top || top < GX_BINS)) {
      add_to_float_sum(sum, gx_split_float(values[row]));
      continue;
    }
    for (std::size_t bin = 0; bin < GX_BINS; bin += hn::Lanes(ring))
      hn::StoreU(hn::Add(hn::LoadU(ring, sum + 1 + bin), hn::Load(ring, digits[row] + bin)), ring, sum + 1 + bin);
  }
}

void accumulate(const Addends& addends, const u32* entries, u64* states, std::size_t stride) {
  const auto [kind, valid, words, rows] = addends;
  u32 places[block_rows];
  for (std::size_t row = 0; row < rows; ++row)
    places[row] = (entries[row] & (0U - valid[row])) * static_cast<u32>(stride);
  const auto each = [&, count = rows](const auto& add_row) {
#pragma GCC unroll 4
    for (std::size_t row = 0; row < count; ++row) add_row(states + places[row], addends.words + row);
  };
  switch (kind) {
    case Accumulation::count: return each([](u64* state, const u64*) { ++*state; });
    case Accumulation::signed_sum:
      return each([](u64* state, const u64* word) { gx_add_to_wide_sum(state, *word, 0 - (*word >> 63)); });
    case Accumulation::unsigned_sum:
      return each([](u64* state, const u64* word) { gx_add_to_wide_sum(state, *word, 0); });
    case Accumulation::float_sum: return add_floats(addends, places, states);
    default: return each([](u64* state, const u64* word) { *state = std::max(*state, *word); });
  }
}

void accumulate_total(const Addends& addends, const u8* alive, u64* state) {
  const auto [kind, valid, words, rows] = addends;
  if (kind == Accumulation::float_sum) return add_floats_to_total(addends, alive, state);
  if (kind == Accumulation::count) {
    u16 count = 0;
    for (std::size_t row = 0; row < rows; ++row) count += valid[row] & alive[row];
    *state += count;
  } else if (kind == Accumulation::largest) {
    u64 largest = *state;
    for (std::size_t row = 0; row < rows; ++row)
      largest = std::max(largest, words[row] & (u64{0} - (valid[row] & alive[row])));
    *state = largest;
  } else {
    // Halves of words cannot overflow within a block.
    u64 low = 0;
    u64 high = 0;
    u64 negatives = 0;
    for (std::size_t row = 0; row < rows; ++row) {
      const u64 word = words[row] & (u64{0} - (valid[row] & alive[row]));
      low += word & 0xFFFFFFFF;
      high += word >> 32;
      negatives += word >> 63;
    }
    gx_add_to_wide_sum(state, low, kind == Accumulation::signed_sum ? 0 - negatives : 0);
    gx_add_to_wide_sum(state, high << 32, high >> 32);
  }
}

}  // namespace
}  // namespace graphynx::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace graphynx {
namespace {
HWY_EXPORT(accumulate);
HWY_EXPORT(accumulate_total);
}  // namespace

void accumulate(const Addends& addends, const u32* entries, u64* states, std::size_t stride) {
  HWY_DYNAMIC_DISPATCH(accumulate)(addends, entries, states, stride);
}

void accumulate_total(const Addends& addends, const u8* alive, u64* state) {
  HWY_DYNAMIC_DISPATCH(accumulate_total)(addends, alive, state);
}

}  // namespace graphynx
#endif
