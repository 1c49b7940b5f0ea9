#pragma once

#include "operators/aggregate/group_layout.hpp"

// The vector loops of a GroupIndex. Each is short and has no branch, so that many cache misses are under way at once.
namespace graphynx {

// The values of one key word that have slots: 2^bits of them, from `least`.
struct WordRange {
  u64 least = 0;
  u32 bits = 0;
};

// As `gx_hash`, but only the last word is mixed twice.
inline u32 hash_key(const u64* key, u32 words, u64 seed) {
  for (u32 i = 0; i + 1 < words; ++i) {
    const u64 mixed = (seed ^ key[i]) * GX_HASH_FIRST_FACTOR;
    seed = mixed ^ mixed >> 32;
  }
  return gx_hash(seed, key[words - 1]) >> 32;
}

// The same for each row. Arrays that these write have room for a whole block.
void hash_block(const GroupBlock& block, u32 words, u64 seed, u32* hashes);

// A hashed slot holds an entry's number in its low `bits`. Its high bits hold those of the hash that did not choose it.
struct HashedSlots {
  const u32* slots;
  u32 bits;

  u32 mask() const { return (1U << bits) - 1; }
  u32 home(u32 hash) const { return hash >> (32 - bits); }
  u32 tag(u32 hash) const { return hash << bits; }
};

// Gives each live row the entry in its home slot, or in the next, if that has the words of its key, and else 0.
void find_at_home(const GroupBlock& block, const GroupLayout& layout, const u32* hashes, HashedSlots slots,
                  const u64* stored_entries, u32* entries);

// A key's slot is the offsets of its words in their ranges, end to end. A key outside the ranges gets the slot after
// the last, which stays empty. Gives each row its slot, and each live row the entry there.
void find_by_offsets(const GroupBlock& block, std::span<const WordRange> ranges, const u32* slots, u32* places,
                     u32* entries);

// Lists the live rows whose entry is 0.
std::size_t list_rows_without_entry(const GroupBlock& block, const u32* entries, u16* rows);

bool has_hashed_text(const u64* key_words, std::size_t rows);

}  // namespace graphynx
