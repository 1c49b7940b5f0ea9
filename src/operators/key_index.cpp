#include "operators/key_index.hpp"

#include <algorithm>
#include <functional>
#include <numeric>

#include "base/errors.hpp"
#include "operators/key_search.hpp"

namespace graphynx {
namespace {

struct KeyInBlock {
  const KeyBlock& keys;
  std::size_t row;

  u64 word(u32 index) const { return keys.words[index][row]; }
  GxText text(u32 index) const { return keys.texts[index][row]; }
  u64 hash() const {
    u64 hash = 0;
    for (const u64* words : keys.words) hash = gx_hash(hash, words[row]);
    return hash;
  }
};

struct KeyInEntry {
  const u64* words;
  const u64* text_refs;
  const u8* bytes;

  u64 word(u32 index) const { return words[index]; }
  GxText text(u32 index) const { return gx_text_at(bytes, text_refs[index]); }
};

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

template <class Key>
std::size_t KeyIndex::slot_for(u64 hash, const Key& key) const {
  for (std::size_t slot = hash >> slot_shift_;; slot = (slot + 1) & (slots_.size() - 1)) {
    if (slots_[slot] == 0) return slot;
    const u64* entry = &entries_[std::size_t{slots_[slot]} * stride_];
    bool same = true;
    for (u32 i = 0; i < shape_.words; ++i) same = same && entry[i] == key.word(i);
    for (u32 i = 0; same && i < shape_.texts; ++i) {
      same =
          !gx_key_is_hashed(entry[i]) || gx_text_equal(gx_text_at(bytes_.data(), entry[shape_.words + i]), key.text(i));
    }
    if (same) return slot;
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
      const KeyInBlock key{keys, row};
      entries[row] = slots_[slot_for(key.hash(), key)];
    }
  }
}

void KeyIndex::find(const KeyBlock& keys, std::size_t rows, u32* entries) const {
  find_key_words(*this, keys, rows, entries);
  compare_long_texts(keys, rows, entries);
}

u64 KeyIndex::store_text(GxText text) {
  const u64 ref = gx_text_ref(bytes_.size(), text.n);
  std::copy_n(text.p, text.n, bytes_.extend(text.n));
  return ref;
}

template <class Key>
u32 KeyIndex::insert_key(u64 hash, const Key& key) {
  u32& slot = slots_[slot_for(hash, key)];
  if (slot != 0) return slot;
  if (entry_count_ >> 31 != 0)
    throw DataError("there are more than 2^31 distinct keys", "split the input by key, and run each part");
  u64* words = entries_.extend(stride_);
  for (u32 i = 0; i < shape_.words; ++i) words[i] = key.word(i);
  for (u32 i = 0; i < shape_.texts; ++i) words[shape_.words + i] = words[i] == 0 ? 0 : store_text(key.text(i));
  slot = entry_count_++;
  if (is_crowded(entry_count_, slots_.size())) {
    slot_shift_ -= slots_.size() < (1U << 18) ? 2 : 1;
    place_entries();
  }
  return entry_count_ - 1;
}

void KeyIndex::insert(const KeyBlock& keys, std::size_t rows, const u8* wanted, u32* entries) {
  find(keys, rows, entries);
  u32 is_any_new = 0;
  for (std::size_t row = 0; row < rows; ++row) {
    is_any_new |= entries[row] == 0 ? wanted[row] : 0;
    entries[row] &= 0U - wanted[row];
  }
  for (std::size_t row = 0; is_any_new != 0 && row < rows; ++row) {
    const KeyInBlock key{keys, row};
    if (entries[row] == 0 && wanted[row] != 0) entries[row] = insert_key(key.hash(), key);
  }
}

u32 KeyIndex::insert(u64 hash, const u64* key, const u8* key_bytes) {
  return insert_key(hash, KeyInEntry{key, key + shape_.words, key_bytes});
}

void KeyIndex::clear() {
  std::fill_n(slots_.data(), slots_.size(), 0);
  entries_.clear();
  entries_.extend(stride_);
  entry_count_ = 1;
  bytes_.clear();
}

void KeyIndex::reserve(std::size_t keys) {
  entries_.reserve((keys + 1) * stride_);
  if (!is_crowded(keys + 1, slots_.size())) return;
  while (is_crowded(keys + 1, std::size_t{1} << (64 - slot_shift_))) --slot_shift_;
  place_entries();
}

void KeyIndex::place_entries() {
  slots_ = LargeVector<u32>(std::size_t{1} << (64 - slot_shift_));
  for (std::size_t first = 1; first < entry_count_; first += block_rows) {
    const std::size_t count = std::min(block_rows, entry_count_ - first);
    std::size_t homes[block_rows];
    for (std::size_t i = 0; i < count; ++i) homes[i] = hash_of(entry(first + i), shape_.words) >> slot_shift_;
    for (std::size_t i = 0; i < count; ++i) __builtin_prefetch(&slots_[homes[i]]);
    for (std::size_t i = 0; i < count; ++i) {
      std::size_t slot = homes[i];
      while (slots_[slot] != 0) slot = (slot + 1) & (slots_.size() - 1);
      slots_[slot] = static_cast<u32>(first + i);
    }
  }
}

}  // namespace graphynx
