#include "operators/aggregate/accumulate.hpp"

#include <algorithm>
#include <numeric>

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

// So many copies of each state take turns, if the groups are few, so that a row need not wait for the one before.
constexpr u32 copies = 4;
constexpr std::size_t few_entries = 24;

constexpr u64 digit_mask = (u64{1} << GX_BIN_BITS) - 1;
static_assert(GX_BINS == 4);

// The digits that `gx_split_float` gives finite floats in the four bins from `top` down, two to a word, with no sign.
struct DigitPairs {
  HWY_INLINE DigitPairs(Words bits, u32 top) {
    const hn::Repartition<u16, Lanes> halves;
    const auto beyond = [&](Words a, Words b) HWY_ATTR {
      return hn::BitCast(Lanes(), hn::SaturatedSub(hn::BitCast(halves, a), hn::BitCast(halves, b)));
    };
    const auto shift_down = [&](Words words, Words by) HWY_ATTR {
      return hn::Shr(words, hn::BitCast(Lanes(), hn::Min(hn::BitCast(halves, by), hn::BitCast(halves, all(63)))));
    };
    const Words exponent = hn::ShiftRight<53>(hn::Add(bits, bits));
    const Words fraction = hn::And(bits, all((u64{1} << 52) - 1));
    const Words mantissa = hn::Add(fraction, hn::IfThenElse(hn::Eq(exponent, all(0)), fraction, all(u64{1} << 52)));
    const Words pair_bits = all(u64{2} * GX_BIN_BITS);
    const Words below = beyond(all(u64{GX_BIN_BITS} * (top - 2)), exponent);
    high = shift_down(mantissa, below);
    low = hn::And(shift_down(hn::Shl(mantissa, beyond(pair_bits, below)), beyond(below, pair_bits)),
                  all((u64{1} << 2 * GX_BIN_BITS) - 1));
  }

  Words high;
  Words low;
};

HWY_INLINE Words sign_of(Words bits) { return hn::Sub(all(0), hn::ShiftRight<63>(bits)); }

// The highest bin of the values whose place is at least `least`, or 0 if there are none or one is not finite.
HWY_INLINE u32 highest_bin(const u64* words, const u32* places, u32 least, std::size_t rows) {
  i32 largest = 0;
  for (std::size_t row = 0; row < rows; ++row) {
    const i32 counts = -static_cast<i32>(places[row] >= least);
    largest = std::max(largest, static_cast<i32>((words[row] >> 52 & 0x7FF) + 1) & counts);
  }
  return largest != 0 ? gx_split_float(static_cast<u64>(largest - 1) << 52).top : 0;
}

void add_floats_to_total(const Addends& addends, const u8* alive, u64* sum) {
  const auto [kind, valid, words, rows] = addends;
  alignas(64) u32 counts[block_rows];
  for (std::size_t row = 0; row < rows; ++row) counts[row] = valid[row] & alive[row];
  const u32 highest = highest_bin(words, counts, 1, rows);
  if (highest == 0) {
    for (std::size_t row = 0; row < rows; ++row) {
      if (counts[row] != 0) add_to_float_sum(sum, gx_split_float(words[row]));
    }
    return;
  }
  alignas(64) u64 values[block_rows];
  for (std::size_t row = 0; row < rows; ++row) values[row] = words[row] & (0 - u64{counts[row]});
  std::fill(values + rows, values + round_up(rows, hn::Lanes(Lanes())), 0);
  add_to_float_sum(sum, {highest, 0, {}});
  const auto top = static_cast<u32>(sum[0]);
  Words totals[GX_BINS] = {all(0), all(0), all(0), all(0)};
  for (std::size_t row = 0; row < rows; row += hn::Lanes(Lanes())) {
    const Words bits = hn::Load(Lanes(), values + row);
    const DigitPairs pairs(bits, top);
    const auto add = [sign = sign_of(bits)](Words& total, Words digit)
                         HWY_ATTR { total = hn::Add(total, hn::Sub(hn::Xor(digit, sign), sign)); };
    add(totals[0], hn::ShiftRight<GX_BIN_BITS>(pairs.high));
    add(totals[1], hn::And(pairs.high, all(digit_mask)));
    add(totals[2], hn::ShiftRight<GX_BIN_BITS>(pairs.low));
    add(totals[3], hn::And(pairs.low, all(digit_mask)));
  }
  for (u32 i = 0; i < GX_BINS; ++i) sum[1 + (top - i) % GX_BINS] += hn::ReduceSum(Lanes(), totals[i]);
}

// The four digits of each row, in the order of the ring of a sum whose highest bin is `top`.
class RingDigits {
 public:
  HWY_INLINE RingDigits(const Addends& addends, u32 top) {
    const hn::Repartition<u32, Lanes> halves;
    const hn::Repartition<u8, Lanes> bytes;
    const auto turn = hn::And(hn::Sub(hn::Iota(bytes, 0), hn::Set(bytes, (top + 1) % GX_BINS * 4)), hn::Set(bytes, 15));
    for (std::size_t row = 0, rows = addends.rows; row < rows; row += hn::Lanes(Lanes())) {
      const Words bits = hn::LoadU(Lanes(), addends.words + row);
      const DigitPairs pairs(bits, top);
      const auto spread = [&, sign = hn::BitCast(halves, sign_of(bits))](Words pair) HWY_ATTR {
        const Words upper = hn::And(hn::ShiftLeft<32 - GX_BIN_BITS>(pair), all(digit_mask << 32));
        const auto both = hn::BitCast(halves, hn::OrAnd(upper, pair, all(digit_mask)));
        return hn::BitCast(Lanes(), hn::Sub(hn::Xor(both, sign), sign));
      };
      const Words low = spread(pairs.low);
      const Words high = spread(pairs.high);
      const auto store = [&](Words rings, i32* to) HWY_ATTR {
        hn::Store(hn::TableLookupBytes(hn::BitCast(bytes, rings), turn), bytes, reinterpret_cast<u8*>(to));
      };
      store(hn::InterleaveLower(Lanes(), low, high), digits_[0][row / 2]);
      store(hn::InterleaveUpper(Lanes(), low, high), digits_[1][row / 2]);
    }
  }

  // Adds each row's digits to the bins that `bins_of` gives for it, unless that is null.
  template <class BinsOf>
  HWY_INLINE void add(std::size_t rows, const BinsOf& bins_of) const {
    const hn::CappedTag<i64, GX_BINS> ring;
    const hn::Rebind<i32, decltype(ring)> narrow;
    const auto add_row = [&](std::size_t row, const i32* digits) HWY_ATTR {
      i64* const bins = reinterpret_cast<i64*>(bins_of(row));
      for (std::size_t i = 0; bins != nullptr && i < GX_BINS; i += hn::Lanes(ring))
        hn::StoreU(hn::Add(hn::LoadU(ring, bins + i), hn::PromoteTo(ring, hn::Load(narrow, digits + i))), ring,
                   bins + i);
    };
#pragma GCC unroll 2
    for (std::size_t pair = 0; pair < rows / 2; ++pair) {
      add_row(2 * pair, digits_[0][pair]);
      add_row(2 * pair + 1, digits_[1][pair]);
    }
    if (rows % 2 != 0) add_row(rows - 1, digits_[0][rows / 2]);
  }

 private:
  // Of the even rows, and of the odd ones.
  alignas(64) i32 digits_[2][block_rows / 2][GX_BINS];
};

// Most sums have reached the block's highest bin, and gone no further. Those take all their digits in one addition.
void add_floats(const Addends& addends, const u32* places, u64* states) {
  const std::size_t rows = addends.rows;
  const u64* const words = addends.words;
  const u32 top = highest_bin(words, places, 1, rows);
  if (top == 0) {
    for (std::size_t row = 0; row < rows; ++row) add_to_float_sum(states + places[row], gx_split_float(words[row]));
    return;
  }
  const RingDigits digits(addends, top);
  states[0] = top;
  const auto bins_of = [=](std::size_t row) -> u64* {
    u64* const sum = states + places[row];
    if (HWY_LIKELY(static_cast<u32>(sum[0]) == top)) return sum + 1;
    add_to_float_sum(sum, gx_split_float(words[row]));
    return nullptr;
  };
  const bool are_many_new = states[places[0]] == 0 || states[places[rows / 2]] == 0 || states[places[rows - 1]] == 0;
  if (!are_many_new) return digits.add(rows, bins_of);
  // An empty sum whose first value reaches that bin can be made one of them.
  digits.add(rows, [=, least = u64{GX_BIN_BITS} * (top - 3) << 53](std::size_t row) {
    u64& head = states[places[row]];
    head |= top & (0 - (static_cast<u64>(head == 0) & static_cast<u64>(words[row] << 1 >= least)));
    return bins_of(row);
  });
}

// Returns false, having added nothing, unless all the sums have one highest bin and no value goes beyond it.
bool add_floats_to_few(const Addends& addends, const u32* places, const StateArray& states) {
  const auto top = static_cast<u32>(*states[1]);
  for (std::size_t entry = 2; entry < states.entries; ++entry) {
    if (static_cast<u32>(*states[entry]) != top) return false;
  }
  const u32 highest = highest_bin(addends.words, places, copies, addends.rows);
  if (highest == 0 || highest > top) return false;
  alignas(64) u64 bins[few_entries * copies][GX_BINS];
  std::memset(bins, 0, states.entries * copies * sizeof bins[0]);
  RingDigits(addends, top).add(addends.rows, [&](std::size_t row) { return bins[places[row]]; });
  for (std::size_t entry = 1; entry < states.entries; ++entry) {
    u64* HWY_RESTRICT const sum = states[entry] + 1;
    for (u32 copy = 0; copy < copies; ++copy) {
      for (u32 bin = 0; bin < GX_BINS; ++bin) sum[bin] += bins[entry * copies + copy][bin];
    }
  }
  return true;
}

// Whether the words are not negative, and so small that the sum of a block has no carry.
HWY_INLINE bool are_small(const Addends& addends) {
  u64 any = 0;
  for (std::size_t row = 0; row < addends.rows; ++row) any |= addends.words[row];
  return any <= ~u64{0} / block_rows;
}

template <class Add>
HWY_INLINE void add_each(const Addends& addends, const u32* places, u64* states, const Add& add) {
  const u64* const words = addends.words;
#pragma GCC unroll 8
  for (std::size_t row = 0, rows = addends.rows; row < rows; ++row) add(states[places[row]], words + row);
}

// Returns false if it has added nothing.
bool add_to_few(const Addends& addends, const u32* entries, const StateArray& states) {
  alignas(64) u32 places[block_rows];
  const u8* const valid = addends.valid;
  for (u32 row = 0, rows = addends.rows; row < rows; ++row)
    places[row] = (entries[row] & (0U - valid[row])) * copies + row % copies;
  if (addends.kind == Accumulation::float_sum) return add_floats_to_few(addends, places, states);
  const bool is_count = addends.kind == Accumulation::count;
  if (addends.kind == Accumulation::largest || (!is_count && !are_small(addends))) return false;
  alignas(64) u64 sums[few_entries * copies];
  std::fill_n(sums, states.entries * copies, 0);
  is_count ? add_each(addends, places, sums, [](u64& sum, const u64*) { ++sum; })
           : add_each(addends, places, sums, [](u64& sum, const u64* word) { sum += *word; });
  for (std::size_t entry = 1; entry < states.entries; ++entry) {
    const u64 sum = std::reduce(sums + entry * copies, sums + (entry + 1) * copies);
    is_count ? void(*states[entry] += sum) : gx_add_to_wide_sum(states[entry], sum, 0);
  }
  return true;
}

void accumulate(const Addends& addends, const u32* entries, const StateArray& states) {
  if (states.entries <= few_entries && add_to_few(addends, entries, states)) return;
  alignas(64) u32 places[block_rows];
  const u8* const valid = addends.valid;
  for (std::size_t row = 0, rows = addends.rows, stride = states.stride; row < rows; ++row)
    places[row] = (entries[row] & (0U - valid[row])) * static_cast<u32>(stride);
  const auto each = [&](const auto& add) { add_each(addends, places, states.first, add); };
  if (addends.kind == Accumulation::count) return each([](u64& count, const u64*) { ++count; });
  if (addends.kind == Accumulation::float_sum) return add_floats(addends, places, states.first);
  if (addends.kind == Accumulation::largest)
    return each([](u64& largest, const u64* word) { largest = std::max(largest, *word); });
  if (are_small(addends)) {
    return each([](u64& low, const u64* word) {
      if (__builtin_add_overflow(low, *word, &low)) [[unlikely]]
        ++(&low)[1];
    });
  }
  each([is_signed = u64{addends.kind == Accumulation::signed_sum}](u64& low, const u64* word) {
    gx_add_to_wide_sum(&low, *word, 0 - (*word >> 63 & is_signed));
  });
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

void accumulate(const Addends& addends, const u32* entries, const StateArray& states) {
  HWY_DYNAMIC_DISPATCH(accumulate)(addends, entries, states);
}

void accumulate_total(const Addends& addends, const u8* alive, u64* state) {
  HWY_DYNAMIC_DISPATCH(accumulate_total)(addends, alive, state);
}

}  // namespace graphynx
#endif
