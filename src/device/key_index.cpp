#include "device/key_index.hpp"

#include <algorithm>
#include <array>

#include "core/errors.hpp"

namespace graphynx {
namespace {

struct KeyInBlock {
  const KeyBlock& keys;
  std::size_t row;

  u64 word(u32 index) const { return keys.words[index][row]; }
  GxText text(u32 index) const { return keys.texts[index][row]; }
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

u64 KeyIndex::hash_of(const u64* key, u32 words) {
  u64 hash = 0;
  for (u32 i = 0; i < words; ++i) hash = gx_hash(hash, key[i]);
  return hash;
}

template <class Key>
std::size_t KeyIndex::slot_for(const Key& key) const {
  u64 hash = 0;
  for (u32 i = 0; i < shape_.words; ++i) hash = gx_hash(hash, key.word(i));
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

// The first probe of every row is made without a branch, so that the loads overlap. Rows that collided, or that have
// long text to compare, are finished one by one.
template <u32 fixed_words>
void KeyIndex::find_with(const KeyBlock& keys, std::size_t rows, u32* entries) const {
  const u32 words = fixed_words != 0 ? fixed_words : shape_.words;
  const u32 shift = slot_shift_;
  const std::size_t stride = stride_;
  const u32* slots = slots_.data();
  const u64* table = entries_.data();
  std::array<const u64*, fixed_words> in_registers{};
  std::copy_n(keys.words.begin(), fixed_words, in_registers.begin());
  const u64* const* columns = fixed_words != 0 ? in_registers.data() : keys.words.data();
  const u32 texts = shape_.texts;

  for (std::size_t row = 0; row < rows; ++row) {
    u64 hash = 0;
    for (u32 i = 0; i < words; ++i) hash = gx_hash(hash, columns[i][row]);
    entries[row] = slots[hash >> shift];
  }
  u16 unsure[block_rows];
  std::size_t unsure_count = 0;
  for (std::size_t row = 0; row < rows; ++row) {
    const u64* entry = table + entries[row] * stride;
    u64 doubt = 0;
    for (u32 i = 0; i < words; ++i) doubt |= (entry[i] ^ columns[i][row]) | (entry[i] & (i < texts ? GX_SIGN_BIT : 0));
    unsure[unsure_count] = static_cast<u16>(row);
    unsure_count += static_cast<std::size_t>(doubt != 0) & static_cast<std::size_t>(entries[row] != 0);
  }
  for (std::size_t i = 0; i < unsure_count; ++i) entries[unsure[i]] = slots[slot_for(KeyInBlock{keys, unsure[i]})];
}

void KeyIndex::find(const KeyBlock& keys, std::size_t rows, u32* entries) const {
  switch (shape_.words) {
    case 1: return find_with<1>(keys, rows, entries);
    case 2: return find_with<2>(keys, rows, entries);
    case 3: return find_with<3>(keys, rows, entries);
    default: return find_with<0>(keys, rows, entries);
  }
}

u64 KeyIndex::store_text(GxText text) {
  const u64 ref = gx_text_ref(bytes_.size(), text.n);
  bytes_.insert(bytes_.end(), text.p, text.p + text.n);
  return ref;
}

template <class Key>
u32 KeyIndex::insert_key(const Key& key) {
  u32& slot = slots_[slot_for(key)];
  if (slot != 0) return slot;
  const auto entry = static_cast<u32>(entry_count());
  if (entry >> 31 != 0)
    throw DataError("there are more than 2^31 distinct keys", "split the input by key, and run each part");
  slot = entry;
  entries_.resize(entries_.size() + stride_);
  u64* words = &entries_[std::size_t{entry} * stride_];
  for (u32 i = 0; i < shape_.words; ++i) words[i] = key.word(i);
  for (u32 i = 0; i < shape_.texts; ++i) words[shape_.words + i] = words[i] == 0 ? 0 : store_text(key.text(i));
  if (is_crowded(entry, slots_.size())) grow();
  return entry;
}

void KeyIndex::insert(const KeyBlock& keys, std::size_t rows, const u8* wanted, u32* entries) {
  find(keys, rows, entries);
  for (std::size_t row = 0; row < rows; ++row) {
    if (entries[row] == 0 && wanted[row] != 0) entries[row] = insert_key(KeyInBlock{keys, row});
    entries[row] &= 0U - wanted[row];
  }
}

u32 KeyIndex::insert(const u64* key, const u8* key_bytes) {
  return insert_key(KeyInEntry{key, key + shape_.words, key_bytes});
}

void KeyIndex::grow() {
  slot_shift_ -= slots_.size() < (1U << 22) ? 2 : 1;
  slots_.assign(std::size_t{1} << (64 - slot_shift_), 0);
  const std::size_t count = entry_count();
  for (std::size_t entry = 1; entry < count; ++entry) {
    std::size_t slot = hash_of(&entries_[entry * stride_], shape_.words) >> slot_shift_;
    while (slots_[slot] != 0) slot = (slot + 1) & (slots_.size() - 1);
    slots_[slot] = static_cast<u32>(entry);
  }
}

}  // namespace graphynx
