#include "operators/aggregate/group_table.hpp"

#include <algorithm>
#include <bit>
#include <limits>

namespace graphynx {
namespace {

// Few collisions mean few mispredicted branches, until the slots outgrow the cache.
u32 hashed_bits_for(std::size_t groups) {
  return std::max<u32>(std::bit_width(groups * 5 / 2), std::min<u32>(std::bit_width(groups * 8), 16));
}

// Only the slots in use are ever in cache, so these may be far sparser.
u32 most_direct_bits(std::size_t groups) { return std::min<u32>(std::bit_width(groups) + 4, 22); }

// Both have at least 8 bytes.
bool is_same_long_text(GxText a, GxText b) {
  if (a.n != b.n) return false;
  const auto difference = [&](std::size_t at) { return load_unaligned<u64>(a.p + at) ^ load_unaligned<u64>(b.p + at); };
  u64 any = difference(0) | difference(a.n - 8);
  for (std::size_t at = 8; at + 8 < a.n; at += 8) any |= difference(at);
  return any == 0;
}

}  // namespace

// What the vector loops have found out about a block.
struct GroupTable::Search {
  // For each row its hash, or its slot if the keys index the slots.
  alignas(64) u32 places[GroupBlock::most_rows];
  u16 unsettled[GroupBlock::most_rows];
  std::size_t count;

  std::span<const u16> unsettled_rows() const { return {unsettled, count}; }
};

GroupTable::GroupTable(const GroupLayout& layout, std::size_t likely_groups)
    : layout_(&layout), stride_(layout.stride()), likely_groups_(likely_groups) {
  if (likely_groups != 0) entries_.reserve((likely_groups + GroupBlock::most_rows) * stride_);
  make_entries(0);
}

void GroupTable::clear() {
  likely_groups_ = size_;
  size_ = 0;
  entries_.clear();
  make_entries(0);
  texts_.clear();
  drop_slots();
}

void GroupTable::drop_slots() {
  slots_ = {};
  bits_ = 0;
  ranges_.clear();
}

void GroupTable::make_entries(std::size_t more) {
  const std::size_t words = (1 + size_ + more) * stride_ + text_padding / sizeof(u64);
  if (words > entries_.size()) entries_.extend(words - entries_.size());
}

// Returns none if the keys are too far apart. Signed order keeps small negative numbers beside small positive ones.
std::vector<WordRange> GroupTable::ranges_with(const GroupBlock& block, std::size_t groups) const {
  std::vector<WordRange> ranges;
  u32 bits = 0;
  for (u32 i = 0; i < layout_->shape.words; ++i) {
    i64 least = std::numeric_limits<i64>::max();
    i64 most = std::numeric_limits<i64>::min();
    const auto include = [&](u64 word) {
      least = std::min(least, static_cast<i64>(word));
      most = std::max(most, static_cast<i64>(word));
    };
    const auto span = [&] { return static_cast<u64>(most) - static_cast<u64>(least); };
    const auto fits = [&] { return bits + std::bit_width(span()) <= most_direct_bits(groups); };
    for (std::size_t row = 0; row < block.rows; ++row) {
      if (block.alive[row] != 0) include(block.array<u64>(i)[row]);
    }
    if (!fits()) return {};
    for (std::size_t number = 1; number <= size_; ++number) include(entry(number)[i]);
    const bool is_text = i < layout_->shape.texts;
    if (!fits() || (is_text && least < 0)) return {};

    WordRange range = is_direct() ? ranges_[i] : WordRange{};
    const auto covers = [&](i64 word) { return (static_cast<u64>(word) - range.least) >> range.bits == 0; };
    if (!is_direct() || !covers(least) || !covers(most)) {
      // A range that was outgrown at least doubles, so that it is seldom outgrown.
      range.bits = std::max<u32>(std::bit_width(span()), is_direct() ? range.bits + 1 : 0);
      const u64 margin = ((u64{1} << range.bits) - 1 - span()) / 2;
      // No range of a text reaches the words that are hashes.
      range.least = static_cast<u64>(least) - (is_text ? std::min<u64>(margin, least) : margin);
    }
    bits += ranges.emplace_back(range).bits;
  }
  if (bits > most_direct_bits(groups)) ranges.clear();
  return ranges;
}

void GroupTable::make_slots(const GroupBlock& block, std::size_t groups) {
  groups = std::max(groups, likely_groups_);
  ranges_ = ranges_with(block, groups);
  bits_ = is_direct() ? 0 : hashed_bits_for(groups);
  for (const WordRange& range : ranges_) bits_ += range.bits;
  slots_.clear();
  slots_.extend((std::size_t{1} << bits_) + 1);

  const HashedSlots hashed = hashed_slots();
  for (u32 number = 1; number <= size_; ++number) {
    const u64* const key = entry(number);
    u32 place = 0;
    if (is_direct()) {
      for (std::size_t i = 0; i < ranges_.size(); ++i) place = place << ranges_[i].bits | (key[i] - ranges_[i].least);
      slots_[place] = number;
      continue;
    }
    const u32 hash = hash_key(key, layout_->shape.words, 0);
    for (place = hashed.home(hash); slots_[place] != 0;) place = (place + 1) & hashed.mask();
    slots_[place] = hashed.tag(hash) | number;
  }
}

// Long text has only its hash in the key, so a match is not yet sure.
void GroupTable::compare_long_texts(const GroupBlock& block, u32* entries) const {
  const KeyShape shape = layout_->shape;
  const std::size_t rows = block.rows;
  for (u32 i = 0; i < shape.texts; ++i) {
    const u64* const words = block.array<u64>(i);
    if (!has_hashed_text(words, rows)) continue;
    const GxText* const texts = block.array<GxText>(shape.words + i);
    const u8* const bytes = texts_.data();
    u64 references[GroupBlock::most_rows];
    for (std::size_t row = 0; row < rows; ++row) {
      references[row] = entry(entries[row])[shape.words + i];
      __builtin_prefetch(gx_text_at(bytes, references[row]).p);
    }
    for (std::size_t row = 0; row < rows; ++row) {
      if (references[row] != 0 && !is_same_long_text(gx_text_at(bytes, references[row]), texts[row])) entries[row] = 0;
    }
  }
}

void GroupTable::start_search(const GroupBlock& block, Search& search, u32* entries) const {
  if (is_direct()) {
    find_by_offsets(block, ranges_, slots_.data(), search.places, entries);
  } else {
    hash_block(block, layout_->shape.words, 0, search.places);
    find_at_home(block, *layout_, search.places, hashed_slots(), entries_.data(), entries);
    compare_long_texts(block, entries);
  }
  search.count = list_rows_without_entry(block, entries, search.unsettled);
}

inline bool GroupTable::has_key(const u64* entry, const GroupBlock& block, std::size_t row) const {
  const KeyShape shape = layout_->shape;
  u64 difference = 0;
  for (u32 i = 0; i < shape.words; ++i) difference |= entry[i] ^ block.array<u64>(i)[row];
  for (u32 i = shape.words; difference == 0 && i < shape.words + shape.texts; ++i) {
    if (entry[i] != 0 && !is_same_long_text(texts_.at(entry[i]), block.array<GxText>(i)[row])) return false;
  }
  return difference == 0;
}

// Returns the slot that has a row's key, or the empty one where that belongs.
[[gnu::always_inline]] inline u32 GroupTable::probe(const GroupBlock& block, std::size_t row, u32 hash) const {
  const HashedSlots hashed = hashed_slots();
  for (u32 place = hashed.home(hash);; place = (place + 1) & hashed.mask()) {
    if (slots_[place] == 0) return place;
    const u32 number = slots_[place] ^ hashed.tag(hash);
    if (number <= hashed.mask() && has_key(entry(number), block, row)) return place;
  }
}

std::size_t GroupTable::find(const GroupBlock& block, u32* entries, u16* absent) const {
  Search search;
  start_search(block, search, entries);
  std::size_t count = 0;
  for (const u16 row : search.unsettled_rows()) {
    if (!is_direct()) entries[row] = slots_[probe(block, row, search.places[row])] & hashed_slots().mask();
    absent[count] = row;
    count += entries[row] == 0 ? 1 : 0;
  }
  return count;
}

bool GroupTable::has_slots_for(const Search& search) const {
  if (!is_direct()) return hashed_bits_for(size_ + search.count) <= bits_;
  return std::ranges::none_of(search.unsettled_rows(), [&](u16 row) { return search.places[row] >> bits_ != 0; });
}

[[gnu::always_inline]] inline u32 GroupTable::add_entry(const GroupBlock& block, std::size_t row) {
  const KeyShape shape = layout_->shape;
  u64* const entry = &entries_[++size_ * stride_];
  for (u32 i = 0; i < shape.words; ++i) entry[i] = in_register(block.array<u64>(i)[row]);
  for (u32 i = 0; i < shape.texts; ++i) {
    if (gx_key_is_hashed(entry[i])) entry[shape.words + i] = texts_.add(block.array<GxText>(shape.words + i)[row]);
  }
  entry[shape.words + shape.texts] = ~block.position(row);
  return static_cast<u32>(size_);
}

void GroupTable::insert(const GroupBlock& block, u32* entries) {
  if (slots_.size() == 0) make_slots(block, size_ + GroupBlock::most_rows);
  Search search;
  start_search(block, search, entries);
  if (search.count == 0) return;
  if (!has_slots_for(search)) {
    make_slots(block, 2 * (size_ + GroupBlock::most_rows));
    start_search(block, search, entries);
  }
  make_entries(search.count);
  if (is_direct()) {
    // In runs of equal keys, a branch on whether a key is new could not be predicted.
    u32* const slots = slots_.data();
    const auto known = static_cast<u32>(size_);
    u32 added = 0;
    for (const u16 row : search.unsettled_rows()) {
      u32& slot = slots[search.places[row]];
      const u32 is_new = slot == 0 ? 1 : 0;
      search.unsettled[added] = row;
      added += is_new;
      entries[row] = slot |= (known + added) & (0 - is_new);
    }
    search.count = added;
    for (const u16 row : search.unsettled_rows()) add_entry(block, row);
    return;
  }
  const HashedSlots hashed = hashed_slots();
  for (const u16 row : search.unsettled_rows()) {
    u32& slot = slots_[probe(block, row, search.places[row])];
    if (slot == 0) slot = hashed.tag(search.places[row]) | add_entry(block, row);
    entries[row] = slot & hashed.mask();
  }
}

}  // namespace graphynx
