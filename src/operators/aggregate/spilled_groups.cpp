#include "operators/aggregate/spilled_groups.hpp"

namespace graphynx {

void SpilledGroups::add(const KeyIndex& groups) {
  std::vector<std::vector<u32>> entries(partitions());
  // Shares and slots go by higher bits.
  for (u32 entry = 1; entry < groups.entry_count(); ++entry)
    entries[KeyIndex::hash_of(groups.entry(entry), layout_.shape.words) >> 18 & (partitions() - 1)].push_back(entry);
  KeyIndex part(layout_.shape, layout_.own_words);
  for (std::size_t partition = 0; partition < partitions(); ++partition) {
    if (entries[partition].empty()) continue;
    for (const u32 entry : entries[partition])
      merge_group(part, layout_, KeyIndex::hash_of(groups.entry(entry), layout_.shape.words), groups.entry(entry),
                  groups.bytes().data());
    Table stored{{Column(DType::u64), Column(DType::u8)}, entries[partition].size()};
    const std::span<const std::byte> words = std::as_bytes(part.entries().view().subspan(part.stride()));
    stored.columns[0].data.assign(reinterpret_cast<const char*>(words.data()),
                                  reinterpret_cast<const char*>(words.data() + words.size()));
    stored.columns[1].data.assign(part.bytes().view().begin(), part.bytes().view().end());
    parts_of_[partition].push_back(store_.size());
    store_.add(std::move(stored));
    part.clear();
  }
}

KeyIndex SpilledGroups::merged(std::size_t partition) {
  KeyIndex groups(layout_.shape, layout_.own_words);
  for (const std::size_t part : parts_of_[partition]) {
    const Table stored = store_.take(part);
    for (std::size_t row = 0; row < stored.rows; ++row) {
      const u64* entry = &stored.columns[0].data_as<u64>()[row * layout_.stride()];
      merge_group(groups, layout_, KeyIndex::hash_of(entry, layout_.shape.words), entry,
                  stored.columns[1].data_as<u8>().data());
    }
  }
  return groups;
}

}  // namespace graphynx
