#include "operators/aggregate/group_search.hpp"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "operators/aggregate/group_search.cpp"
#include <hwy/foreach_target.h>

#include "base/hash-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace graphynx::HWY_NAMESPACE {
namespace {

constexpr std::size_t most_rows = GroupBlock::most_rows;

void hash_block(const GroupBlock& block, u32 words, u64 seed, u32* HWY_RESTRICT hashes) {
  const hn::CappedTag<u64, 8> d;
  const hn::Rebind<u32, decltype(d)> narrow;
  const GroupBlock keys = block;
  for (std::size_t row = 0; row < keys.rows; row += hn::Lanes(d)) {
    auto hash = hn::Set(d, seed);
    for (u32 i = 0; i + 1 < words; ++i) {
      const auto mixed =
          hn::Mul(hn::Xor(hash, hn::LoadU(d, keys.array<u64>(i) + row)), hn::Set(d, GX_HASH_FIRST_FACTOR));
      hash = hn::Xor(mixed, hn::ShiftRight<32>(mixed));
    }
    hash = hash_words(hash, hn::LoadU(d, keys.array<u64>(words - 1) + row));
    hn::StoreU(hn::TruncateTo(narrow, hn::ShiftRight<32>(hash)), narrow, hashes + row);
  }
}

void find_at_home(const GroupBlock& block, const GroupLayout& layout, const u32* hashes, HashedSlots slots,
                  const u64* stored_entries, u32* HWY_RESTRICT entries) {
  const std::size_t rows = block.rows;
  const u8* const alive = block.alive;
  const u32 stride = layout.stride();
  alignas(64) u32 places[most_rows];
  for (std::size_t row = 0; row < rows; ++row) places[row] = slots.home(hashes[row]);
  alignas(64) u64 stored[most_rows];
#pragma GCC unroll 8
  for (std::size_t row = 0; row < rows; ++row)
    stored[row] = in_register(load_unaligned<u64>(slots.slots + places[row]));
  u32 any = 0;
  for (std::size_t row = 0; row < rows; ++row) {
    const u32 at_home = static_cast<u32>(stored[row]) ^ slots.tag(hashes[row]);
    const u32 next = static_cast<u32>(stored[row] >> 32) ^ slots.tag(hashes[row]);
    const u32 number = at_home <= slots.mask() ? at_home : next;
    entries[row] = (number <= slots.mask() ? number : 0) & (0U - alive[row]);
    places[row] = entries[row] * stride;
    any |= entries[row];
  }
  for (u32 i = 0; any != 0 && i < layout.shape.words; ++i) {
    const u64* const words = block.array<u64>(i);
#pragma GCC unroll 8
    for (std::size_t row = 0; row < rows; ++row) stored[row] = in_register((stored_entries + i)[places[row]]);
    for (std::size_t row = 0; row < rows; ++row) entries[row] &= stored[row] == words[row] ? ~0U : 0U;
  }
}

void find_by_offsets(const GroupBlock& block, std::span<const WordRange> ranges, const u32* slots,
                     u32* HWY_RESTRICT places, u32* HWY_RESTRICT entries) {
  const hn::CappedTag<u64, 8> d;
  const hn::Rebind<u32, decltype(d)> narrow;
  const GroupBlock keys = block;
  u32 bits = 0;
  for (const WordRange& range : ranges) bits += range.bits;
  for (std::size_t row = 0; row < keys.rows; row += hn::Lanes(d)) {
    auto place = hn::Zero(d);
    auto excess = hn::Zero(d);
    for (std::size_t i = 0; i < ranges.size(); ++i) {
      const auto offset = hn::Sub(hn::LoadU(d, keys.array<u64>(i) + row), hn::Set(d, ranges[i].least));
      const auto width = hn::Set(d, ranges[i].bits);
      place = hn::Or(hn::Shl(place, width), offset);
      excess = hn::Or(excess, hn::Shr(offset, width));
    }
    place = hn::IfThenElse(hn::Eq(excess, hn::Zero(d)), place, hn::Set(d, u64{1} << bits));
    hn::StoreU(hn::TruncateTo(narrow, place), narrow, places + row);
  }
#pragma GCC unroll 8
  for (std::size_t row = 0; row < keys.rows; ++row) entries[row] = in_register(slots[places[row]]);
  for (std::size_t row = 0; row < keys.rows; ++row) entries[row] &= 0U - keys.alive[row];
}

std::size_t list_rows_without_entry(const GroupBlock& block, const u32* entries, u16* HWY_RESTRICT listed) {
  const hn::CappedTag<u32, 16> d;
  const hn::Rebind<u8, decltype(d)> flags;
  const GroupBlock given = block;
  std::size_t count = 0;
  for (std::size_t first = 0; first < given.rows; first += 64) {
    const std::size_t some = std::min<std::size_t>(64, given.rows - first);
    u64 lacking = 0;
    for (std::size_t row = 0; row < some; row += hn::Lanes(d)) {
      const auto alive = hn::PromoteTo(d, hn::LoadU(flags, given.alive + first + row));
      lacking |= hn::BitsFromMask(d, hn::Gt(alive, hn::LoadU(d, entries + first + row))) << row;
    }
    for (lacking &= ~u64{0} >> (64 - some); lacking != 0; lacking &= lacking - 1)
      listed[count++] = static_cast<u16>(first + std::countr_zero(lacking));
  }
  return count;
}

bool has_hashed_text(const u64* key_words, std::size_t rows) {
  u64 any = 0;
  for (std::size_t row = 0; row < rows; ++row) any |= key_words[row];
  return gx_key_is_hashed(any);
}

}  // namespace
}  // namespace graphynx::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace graphynx {
namespace {
HWY_EXPORT(hash_block);
HWY_EXPORT(find_at_home);
HWY_EXPORT(find_by_offsets);
HWY_EXPORT(list_rows_without_entry);
HWY_EXPORT(has_hashed_text);
}  // namespace

void hash_block(const GroupBlock& block, u32 words, u64 seed, u32* hashes) {
  HWY_DYNAMIC_DISPATCH(hash_block)(block, words, seed, hashes);
}

void find_at_home(const GroupBlock& block, const GroupLayout& layout, const u32* hashes, HashedSlots slots,
                  const u64* stored_entries, u32* entries) {
  HWY_DYNAMIC_DISPATCH(find_at_home)(block, layout, hashes, slots, stored_entries, entries);
}

void find_by_offsets(const GroupBlock& block, std::span<const WordRange> ranges, const u32* slots, u32* places,
                     u32* entries) {
  HWY_DYNAMIC_DISPATCH(find_by_offsets)(block, ranges, slots, places, entries);
}

std::size_t list_rows_without_entry(const GroupBlock& block, const u32* entries, u16* rows) {
  return HWY_DYNAMIC_DISPATCH(list_rows_without_entry)(block, entries, rows);
}

bool has_hashed_text(const u64* key_words, std::size_t rows) {
  return HWY_DYNAMIC_DISPATCH(has_hashed_text)(key_words, rows);
}

}  // namespace graphynx
#endif
