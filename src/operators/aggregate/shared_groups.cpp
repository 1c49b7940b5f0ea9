#include "operators/aggregate/shared_groups.hpp"

#include <algorithm>
#include <bit>

#include "base/threads.hpp"
#include "operators/aggregate/group_exchange.hpp"
#include "operators/aggregate/group_order.hpp"
#include "operators/sort/sorter.hpp"
#include "plan/program.hpp"

namespace graphynx {

SharedGroups::SharedGroups(const GroupLayout& layout, const StageSetup& setup)
    : layout_(layout), threads_(setup.threads), memory_bytes_(setup.memory_bytes) {
  const unsigned shares = threads_ == 1 ? 1 : std::bit_ceil(std::min(4 * threads_, 64U));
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
      const KeyIndex& held = shares_[i].groups;
      // The result's columns will need as much again.
      const std::size_t bytes = 2 * held.held_bytes();
      if (bytes > std::max<std::size_t>(memory_bytes_ / shares_.size(), 16 << 10) && held.entry_count() > 2)
        spill(shares_[i]);
    }
  }
  size_ += added;
  return added;
}

std::size_t SharedGroups::estimate_table(std::span<const u64> hashes) {
  const std::scoped_lock lock(deferred_mutex_);
  for (const u64& hash : hashes) sampled_hashes_.insert(KeyIndex::hash_of(&hash, 1), &hash, nullptr);
  return sampled_hashes_.entry_count() * DeferredRows::partitions * layout_.stride() * sizeof(u64) / threads_;
}

void SharedGroups::merge(const DeferredRows& rows) {
  if (is_memory_short_) return merge_into_shares(rows);
  std::unique_lock lock(deferred_mutex_);
  if (!partitioned_) partitioned_.emplace(layout_);
  const std::size_t likely_groups = sampled_hashes_.entry_count() * 9 / 8;
  lock.unlock();
  partitioned_->add(rows, likely_groups);
  if (3 * partitioned_->bytes() > memory_bytes_) is_memory_short_ = true;
  if (is_memory_short_) move_partitions_to_shares();
}

void SharedGroups::move_partitions_to_shares() {
  for (std::size_t partition = 0; partitioned_ && partition < DeferredRows::partitions; ++partition) {
    if (const std::optional<KeyIndex> groups = partitioned_->take(partition)) merge(all_of(*groups));
  }
}

void SharedGroups::merge_into_shares(const DeferredRows& rows) {
  KeyIndex groups(layout_.shape, layout_.own_words);
  for (std::size_t partition = 0; partition < DeferredRows::partitions; ++partition) {
    groups.clear();
    rows.add_to(groups, partition);
    merge(all_of(groups));
  }
}

void SharedGroups::merge_all_into_shares() {
  for_each_index(deferred_.size(), threads_, [&](std::size_t i) {
    merge_into_shares(*deferred_[i]);
    deferred_[i].reset();
  });
  on_threads(partitioned_ ? threads_ : 1, [&](unsigned /*thread*/) { move_partitions_to_shares(); });
}

void SharedGroups::keep(std::unique_ptr<DeferredRows> rows) {
  const std::scoped_lock lock(deferred_mutex_);
  deferred_.push_back(std::move(rows));
}

void SharedGroups::spill(Share& share) {
  if (!share.spilled) share.spilled.emplace(layout_, std::max<std::size_t>(256 / shares_.size(), 16), &spilled_bytes_);
  share.spilled->add(share.groups);
  share.groups.clear();
}

void SharedGroups::emit_spilled(const Stage& stage, std::size_t output, Results& results) {
  merge_all_into_shares();
  for (Share& share : shares_) {
    spill(share);
    share.groups = KeyIndex(layout_.shape, layout_.own_words);
  }
  const std::size_t position = stage.outputs[output].columns.size();
  Sorter sorter({{position}}, {{nullptr, threads_, &spilled_bytes_}, memory_bytes_});
  for (Share& share : shares_) {
    for (std::size_t partition = 0; partition < share.spilled->partitions(); ++partition) {
      const KeyIndex merged = share.spilled->merged(partition);
      std::vector<FinishedGroup> groups;
      std::vector<u64> positions;
      for (u32 entry = 1; entry < merged.entry_count(); ++entry) {
        groups.push_back({merged.entry(entry), merged.bytes().data()});
        positions.push_back(~*merged.own_words(entry));
      }
      Table table = tabulate_groups(stage, output, layout_, groups);
      table.columns.push_back(Column::of(positions));
      sorter.add(std::move(table));
    }
    share.spilled.reset();
  }
  while (const PendingTable pending = sorter.next()) {
    Table table = pending();
    table.columns.pop_back();
    results.emit(output, std::move(table));
  }
  results.note(spill_note(stage.node(stage.outputs[output].node).label.name, spilled_bytes_));
}

void SharedGroups::emit(const Stage& stage, std::size_t output, Results& results) {
  if (spilled_bytes_ != 0) return emit_spilled(stage, output, results);
  if (size_ == 0) {
    // With no keys there is one group, even of no rows.
    const std::vector<u64> nothing(layout_.stride());
    const FinishedGroup total{nothing.data(), nullptr};
    return results.emit(output, tabulate_groups(stage, output, layout_, {&total, layout_.key_order.empty() ? 1U : 0U}));
  }
  std::vector<const KeyIndex*> indexes;
  indexes.reserve(shares_.size());
  for (const Share& share : shares_) indexes.push_back(&share.groups);
  std::vector<Table> parts;
  if (deferred_.empty()) {
    const GroupOrder order(std::move(indexes), threads_);
    parts.resize(order.parts());
    for_each_index(parts.size(), threads_,
                   [&](std::size_t part) { parts[part] = tabulate_groups(stage, output, layout_, order.part(part)); });
  } else {
    parts = tabulate_by_partition(stage, output, layout_, indexes, partitioned_ ? &*partitioned_ : nullptr, deferred_,
                                  threads_);
  }
  for (Table& part : parts) results.emit(output, std::move(part));
}

void SharedGroups::hand_over(const std::function<void(const KeyIndex&)>& take) {
  merge_all_into_shares();
  for (Share& share : shares_) {
    take(share.groups);
    for (std::size_t partition = 0; share.spilled && partition < share.spilled->partitions(); ++partition)
      take(share.spilled->merged(partition));
  }
}

StageGroups::StageGroups(const Program& program, const StageSetup& setup)
    : stage_(*program.stage), exchange_(setup.exchange) {
  for (const auto& [output, layout] : program.groups) groups_.try_emplace(output, layout, setup);
}

void StageGroups::emit(Results& results) {
  for (; !groups_.empty(); groups_.erase(groups_.begin())) {
    auto& [output, groups] = *groups_.begin();
    if (exchange_ == nullptr || exchange_->trade(stage_.outputs[output].node, groups.layout(), groups))
      groups.emit(stage_, output, results);
  }
}

}  // namespace graphynx
