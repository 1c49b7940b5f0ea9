#include "operators/key_index.hpp"

#include <algorithm>
#include <functional>
#include <numeric>

#include "operators/key_search.hpp"

namespace graphynx {
namespace {

// Few collisions mean few mispredicted branches, until the slots outgrow the cache.
bool is_crowded(std::size_t entries, std::size_t slots) { return entries * (slots <= (1U << 15) ? 8 : 3) > slots; }

}  // namespace

KeyIndex::KeyIndex(KeyShape shape, u32 own_words)
    : shape_(shape),
      stride_(shape.words + shape.texts + own_words),
      slots_(std::size_t{1} << (64 - slot_shift_)),
      entries_(stride_) {}

KeyIndex::KeyIndex(KeyShape shape, u32 own_words, LargeVector<u32> slots, LargeVector<u64> entries,
                   LargeVector<u8> bytes)
    : shape_(shape),
      stride_(shape.words + shape.texts + own_words),
      slot_shift_(64 - std::countr_zero(slots.size())),
      entry_count_(entries.size() / stride_),
      slots_(std::move(slots)),
      entries_(std::move(entries)),
      bytes_(std::move(bytes)) {}

std::size_t KeyIndex::slots_for(std::size_t entries) {
  std::size_t slots = 256;
  while (is_crowded(entries + 1, slots)) slots *= 2;
  return slots;
}

u32 KeyIndex::find_exactly(const KeyBlock& keys, std::size_t row) const {
  u64 hash = 0;
  for (const u64* words : keys.words) hash = gx_hash(hash, words[row]);
  for (std::size_t slot = hash >> slot_shift_;; slot = (slot + 1) & (slots_.size() - 1)) {
    const u64* const stored = entry(slots_[slot]);
    bool same = true;
    for (u32 i = 0; i < shape_.words; ++i) same = same && stored[i] == keys.words[i][row];
    for (u32 i = 0; same && i < shape_.texts; ++i) {
      same = !gx_key_is_hashed(stored[i]) ||
             gx_text_equal(gx_text_at(bytes_.data(), stored[shape_.words + i]), keys.texts[i][row]);
    }
    if (same || slots_[slot] == 0) return slots_[slot];
  }
}

// Long text has only its hash in the key, so a match is not yet sure.
void KeyIndex::compare_long_texts(const KeyBlock& keys, std::size_t rows, u32* entries) const {
  for (u32 i = 0; i < shape_.texts; ++i) {
    const u64* words = keys.words[i];
    if (!gx_key_is_hashed(std::reduce(words, words + rows, u64{0}, std::bit_or()))) continue;
    GxText stored[block_rows];
    for (std::size_t row = 0; row < rows; ++row) {
      stored[row] = gx_text_at(bytes_.data(), entry(entries[row])[shape_.words + i]);
      __builtin_prefetch(stored[row].p);
    }
    for (std::size_t row = 0; row < rows; ++row) {
      if (entries[row] == 0 || !gx_key_is_hashed(words[row]) || gx_text_equal(stored[row], keys.texts[i][row]))
        continue;
      entries[row] = find_exactly(keys, row);
    }
  }
}

void KeyIndex::find(const KeyBlock& keys, std::size_t rows, u32* entries) const {
  find_key_words(*this, keys, rows, entries);
  compare_long_texts(keys, rows, entries);
}

}  // namespace graphynx
