#include "operators/key_search.hpp"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "operators/key_search.cpp"
#include <hwy/foreach_target.h>

#include "base/hash-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace graphynx::HWY_NAMESPACE {
namespace {

// Each loop here is short and has no branch, so that many of its cache misses are under way at once.

using Words = hn::CappedTag<u64, 8>;
constexpr std::size_t block_rows = KeyIndex::block_rows;

HWY_INLINE void find_home_slots(const KeyBlock& keys, std::size_t rows, u32 shift, u64* HWY_RESTRICT slots) {
  const Words d;
  for (std::size_t row = 0; row < rows; row += hn::Lanes(d)) {
    auto hash = hn::Zero(d);
    for (const u64* words : keys.words) hash = hash_words(hash, hn::LoadU(d, words + row));
    hn::Store(hn::ShiftRightSame(hash, static_cast<int>(shift)), d, slots + row);
  }
}

// Lists the rows whose entry is of another key.
HWY_INLINE std::size_t list_collisions(const KeyIndex& index, const KeyBlock& keys, std::size_t rows,
                                       const u32* entries, u32* HWY_RESTRICT collided) {
  const Words d;
  const std::size_t stride = index.stride();
  alignas(64) u64 stored[block_rows];
  std::fill(stored + rows, stored + round_up(rows, hn::Lanes(d)), 0);
  u8 bits[block_rows / hn::MaxLanes(d)]{};
  for (std::size_t i = 0; i < keys.words.size(); ++i) {
    const u64* table = index.entry(0) + i;
    const u64* words = keys.words[i];
#pragma GCC unroll 8
    for (std::size_t row = 0; row < rows; ++row) stored[row] = in_register(table[entries[row] * stride]);
    for (std::size_t row = 0; row < rows; row += hn::Lanes(d))
      bits[row / hn::Lanes(d)] |= hn::BitsFromMask(d, hn::Ne(hn::Load(d, stored + row), hn::LoadU(d, words + row)));
  }
  std::size_t count = 0;
  for (std::size_t first = 0; first < rows; first += 64) {
    const hn::CappedTag<u32, 16> numbers;
    u64 differ = 0;
    u64 occupied = 0;
    for (std::size_t row = 0; row < 64; row += hn::Lanes(d)) differ |= u64{bits[(first + row) / hn::Lanes(d)]} << row;
    for (std::size_t row = 0; row < 64; row += hn::Lanes(numbers))
      occupied |= hn::BitsFromMask(numbers, hn::Ne(hn::Load(numbers, entries + first + row), hn::Zero(numbers))) << row;
    for (u64 left = differ & occupied; left != 0; left &= left - 1) collided[count++] = first + std::countr_zero(left);
  }
  return count;
}

void find_key_words(const KeyIndex& index, const KeyBlock& keys, std::size_t rows, u32* found) {
  alignas(64) u64 places[block_rows];
  alignas(64) u32 entries[block_rows];
  find_home_slots(keys, rows, index.slot_shift(), places);
  const u32* slots = index.slots().data();
#pragma GCC unroll 8
  for (std::size_t row = 0; row < rows; ++row) entries[row] = in_register(slots[places[row]]);
  std::fill(entries + rows, entries + round_up(rows, 64), 0);

  u32 collided[block_rows];
  const std::size_t last_slot = index.slots().size() - 1;
  for (std::size_t count = list_collisions(index, keys, rows, entries, collided); count != 0;) {
    for (const u32 row : std::span(collided, std::exchange(count, 0))) {
      places[row] = (places[row] + 1) & last_slot;
      entries[row] = slots[places[row]];
      u64 difference = 0;
      for (std::size_t i = 0; i < keys.words.size(); ++i)
        difference |= index.entry(entries[row])[i] ^ keys.words[i][row];
      collided[count] = row;
      count += static_cast<std::size_t>(difference != 0) & static_cast<std::size_t>(entries[row] != 0);
    }
  }
  std::copy_n(entries, rows, found);
}

}  // namespace
}  // namespace graphynx::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace graphynx {
namespace {
HWY_EXPORT(find_key_words);
}

void find_key_words(const KeyIndex& index, const KeyBlock& keys, std::size_t rows, u32* entries) {
  HWY_DYNAMIC_DISPATCH(find_key_words)(index, keys, rows, entries);
}

}  // namespace graphynx
#endif
