#include "operators/aggregate/group_partitions.hpp"

#include <algorithm>
#include <bit>

#include "base/threads.hpp"

namespace graphynx {
namespace {

// A table of more would be far out of cache.
constexpr std::size_t largest_table_bytes = std::size_t{64} << 20;
// Fewer waiting bytes than this are not worth folding, unless memory is short.
constexpr std::size_t least_folded_bytes = std::size_t{64} << 20;
// Small partitions are combined together, until they have about this many bytes.
constexpr std::size_t task_bytes = std::size_t{256} << 10;
constexpr std::size_t prefetched_words = 1024;
// Only keys whose hashes are all equal could need more levels.
constexpr u32 deepest_level = 6;

// A table may have twice the room that it uses, and its groups are copied when they leave it.
std::size_t table_bytes_within(const Resources& resources) {
  return std::clamp<std::size_t>(resources.memory->available() / (6 * std::size_t{resources.threads}),
                                 std::size_t{128} << 10, largest_table_bytes);
}

// Calls `take` with each fragment of some partitions. They lie far apart, so the next one is fetched meanwhile.
template <class Take>
void for_each_fragment(const RowStore& store, std::size_t first, std::size_t count, const Take& take) {
  const u64* waiting = nullptr;
  for (std::size_t part = 0; part < store.size(); ++part) {
    const std::span<const u32> starts = store.starts_of(part);
    const Chunk* const held = store.held(part);
    for (std::size_t partition = first; partition < first + count; ++partition) {
      const std::size_t words = starts[partition + 1] - starts[partition];
      if (words == 0) continue;
      if (held == nullptr) {
        take(store.fragment(part, partition).columns[0].values<u64>());
        continue;
      }
      const u64* const next = held->columns[0].values<u64>() + starts[partition];
      for (std::size_t word = 0; word < std::min(words, prefetched_words); word += 8)
        __builtin_prefetch(next + word, 0, 2);
      if (waiting != nullptr) take(waiting);
      waiting = next;
    }
  }
  if (waiting != nullptr) take(waiting);
}

}  // namespace

GroupPartitions::GroupPartitions(const GroupLayout& layout, const Resources& resources, HashSplit split)
    : layout_(layout),
      resources_(resources),
      split_(split),
      most_table_bytes_(table_bytes_within(resources)),
      store_(new_store()),
      folded_(split.partitions()),
      folded_bytes_(resources.memory) {}

std::unique_ptr<RowStore> GroupPartitions::new_store() const {
  return std::make_unique<RowStore>(Chunk{{Vector(DType::u64)}}, resources_.spill_settings(), split_.partitions());
}

// Of one partition, with a margin.
std::size_t GroupPartitions::likely_groups() const {
  return static_cast<std::size_t>(first_partition_keys_.count() * 1.15) + 1;
}

std::size_t GroupPartitions::likely_table_bytes() const {
  return likely_groups() * ((layout_.stride() + 2) * sizeof(u64) + text_bytes_ / std::max<u64>(records_, 1));
}

bool GroupPartitions::should_fold() const {
  // The store starts to spill at twice this.
  const std::size_t room = resources_.memory->available() / 4;
  if (store_->bytes() < std::min(least_folded_bytes, room) || store_->has_spilled()) return false;
  const std::size_t table_bytes = likely_table_bytes();
  const std::size_t all_bytes = table_bytes * split_.partitions();
  return table_bytes < most_table_bytes_ && 2 * all_bytes < room && store_->bytes() >= std::min(4 * all_bytes, room);
}

void GroupPartitions::add(Fragments fragments) {
  std::shared_lock adding(store_mutex_);
  store_->add({fragments.first_position}, std::move(fragments.words), std::move(fragments.starts));
  std::unique_lock lock(mutex_);
  for (const u32 hash : fragments.sampled_hashes) first_partition_keys_.add(hash);
  records_ += fragments.records;
  text_bytes_ += fragments.text_bytes;
  std::shared_ptr<Folding> folding = folding_;
  const bool is_due = !folding && should_fold();
  lock.unlock();
  adding.unlock();

  if (is_due) {
    const std::scoped_lock replacing(store_mutex_, mutex_);
    if (!folding_ && should_fold()) {
      folding_ = std::make_shared<Folding>();
      folding_->likely_groups = likely_groups();
      folding_->store = std::exchange(store_, new_store());
      folding_->store->seal();
    }
    folding = folding_;
  }
  if (!folding) return;
  fold(*folding);
  lock.lock();
  if (folding_ == folding) folding_.reset();
  lock.unlock();
}

void GroupPartitions::add(const PartialGroups& groups, unsigned threads) {
  const std::size_t stride = layout_.stride();
  const std::size_t step = std::min<std::size_t>(most_table_bytes_, std::size_t{2} << 20) / (stride * sizeof(u64)) + 1;
  for_each_range(groups.entries.size() / stride, step, threads, [&](std::size_t first, std::size_t count) {
    add(split_groups(layout_, {groups.entries.subspan(first * stride, count * stride), groups.bytes}, split_));
  });
}

// Takes partitions until none is left.
void GroupPartitions::fold(Folding& folding) {
  FragmentReader reader(layout_);
  for (std::size_t partition = folding.next_partition++; partition < folded_.size();
       partition = folding.next_partition++) {
    resources_.check_stop();
    const std::scoped_lock lock(folded_[partition].mutex);
    std::optional<GroupTable>& table = folded_[partition].table;
    const std::size_t held = table ? table->bytes() : 0;
    if (!table) table.emplace(layout_, folding.likely_groups);
    for_each_fragment(*folding.store, partition, 1, [&](const u64* fragment) { reader.add_to(*table, fragment); });
    folded_bytes_.hold(table->bytes());
    folded_bytes_.release(held);
    if (++folding.partitions_done == folded_.size()) folding.store.reset();
  }
}

void GroupPartitions::combine_some(std::size_t first, std::size_t count, std::size_t likely_groups,
                                   FragmentReader& reader, const TakeGroups& take) {
  std::optional<GroupTable> table = std::exchange(folded_[first].table, {});
  if (table) folded_bytes_.release(table->bytes());
  if (!table) table.emplace(layout_, likely_groups);
  std::optional<GroupPartitions> next_level;
  for_each_fragment(*store_, first, count, [&](const u64* fragment) {
    resources_.check_stop();
    reader.add_to(*table, fragment);
    if (table->bytes() <= most_table_bytes_ || table->size() <= 2 || split_.level == deepest_level) return;
    if (!next_level) {
      const std::size_t tables = count * likely_table_bytes() / table_bytes_within(resources_);
      next_level.emplace(layout_, resources_,
                         HashSplit{std::clamp<u32>(std::bit_width(tables + tables / 2), 2, 6), split_.level + 1});
    }
    next_level->add(table->groups());
    table->clear();
  });

  const double share = static_cast<double>(count) / static_cast<double>(split_.partitions());
  if (!next_level) return table->size() != 0 ? take(*table, share) : void();
  next_level->add(table->groups());
  table.reset();
  next_level->combine(1, [&](const GroupTable& groups, double part) { take(groups, share * part); });
}

void GroupPartitions::combine(unsigned threads, const TakeGroups& take) {
  store_->seal();
  const std::size_t partitions = split_.partitions();
  const std::size_t table_bytes = likely_table_bytes();
  const std::size_t partition_bytes = std::max<std::size_t>(store_->bytes() / partitions, table_bytes);
  const std::size_t fitting = std::min(task_bytes, most_table_bytes_ / 2) / partition_bytes;
  const std::size_t together =
      folded_bytes_.bytes() != 0 ? 1 : std::bit_floor(std::clamp<std::size_t>(fitting, 1, partitions));
  const std::size_t groups = together * likely_groups() / (table_bytes / most_table_bytes_ + 1);
  std::vector<std::optional<FragmentReader>> readers(threads);
  for_each_index(partitions / together, threads, [&](std::size_t task, unsigned thread) {
    if (!readers[thread]) readers[thread].emplace(layout_);
    combine_some(task * together, together, groups, *readers[thread], take);
  });
  store_.reset();
}

}  // namespace graphynx
