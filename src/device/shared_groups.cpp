#include "device/shared_groups.hpp"

#include <algorithm>
#include <bit>

#include "core/threads.hpp"
#include "device/group_order.hpp"
#include "device/program.hpp"

namespace graphynx {

SharedGroups::SharedGroups(const GroupLayout& layout, unsigned threads) : layout_(layout), threads_(threads) {
  const unsigned shares = threads == 1 ? 1 : std::bit_ceil(std::min(4 * threads, 64U));
  while (shares_.size() < shares) shares_.emplace_back(layout);
}

std::size_t SharedGroups::merge_into(KeyIndex& groups, std::span<const Arrival> arrivals, const u8* bytes) const {
  const std::size_t known = groups.entry_count();
  for (std::size_t first = 0; first < arrivals.size(); first += 64) {
    const auto some = arrivals.subspan(first, std::min<std::size_t>(64, arrivals.size() - first));
    for (const Arrival& arrival : some) groups.prefetch_slot(arrival.hash);
    for (const Arrival& arrival : some) groups.prefetch_entries(arrival.hash);
    for (const Arrival& arrival : some) groups.prefetch_texts(arrival.hash);
    for (const Arrival& arrival : some) merge_group(groups, layout_, arrival.hash, arrival.entry, bytes);
  }
  return groups.entry_count() - known;
}

std::size_t SharedGroups::merge(const PartialGroups& groups) {
  const std::size_t stride = layout_.stride();
  std::vector<std::vector<Arrival>> arrivals(shares_.size());
  for (std::vector<Arrival>& some : arrivals) some.reserve(groups.entries.size() / stride / arrivals.size() * 5 / 4);
  for (std::size_t at = 0; at < groups.entries.size(); at += stride) {
    const u64 hash = KeyIndex::hash_of(&groups.entries[at], layout_.shape.words);
    // Slots go by the high half of the hash.
    arrivals[hash >> 26 & (arrivals.size() - 1)].push_back({hash, &groups.entries[at]});
  }

  std::size_t added = 0;
  for (const bool may_wait : {false, false, true}) {
    for (std::size_t i = 0; i < arrivals.size(); ++i) {
      std::unique_lock lock(shares_[i].mutex, std::defer_lock);
      if (arrivals[i].empty() || !(lock.try_lock() || may_wait)) continue;
      if (!lock) lock.lock();
      added += merge_into(shares_[i].groups, arrivals[i], groups.bytes);
      arrivals[i].clear();
    }
  }
  size_ += added;
  return added;
}

std::vector<Table> SharedGroups::tabulate(const Stage& stage, std::size_t output) const {
  if (size_ == 0) {
    // With no keys there is one group, even of no rows.
    const std::vector<u64> nothing(layout_.stride());
    const FinishedGroup total{nothing.data(), nullptr};
    return {tabulate_groups(stage, output, layout_, {&total, layout_.key_order.empty() ? 1U : 0U})};
  }
  std::vector<const KeyIndex*> indexes;
  indexes.reserve(shares_.size());
  for (const Share& share : shares_) indexes.push_back(&share.groups);
  const GroupOrder order(std::move(indexes), threads_);
  std::vector<Table> parts(order.parts());
  for_each_index(parts.size(), threads_,
                 [&](std::size_t part) { parts[part] = tabulate_groups(stage, output, layout_, order.part(part)); });
  return parts;
}

StageGroups::StageGroups(const Program& program, unsigned threads) : stage_(*program.stage) {
  for (const auto& [output, layout] : program.groups) groups_.try_emplace(output, layout, threads);
}

void StageGroups::emit(Results& results) {
  for (; !groups_.empty(); groups_.erase(groups_.begin())) {
    const auto& [output, groups] = *groups_.begin();
    for (Table& part : groups.tabulate(stage_, output)) results.emit(output, std::move(part));
  }
}

}  // namespace graphynx
