#include "operators/aggregate/sorted_groups.hpp"

#include <algorithm>
#include <ranges>

#include "operators/aggregate/group_states.hpp"

namespace graphynx {
namespace {

bool is_key_less(const u64* a, const u64* b, u32 words) {
  for (u32 i = 0; i < words; ++i) {
    if (a[i] != b[i]) return static_cast<i64>(a[i]) < static_cast<i64>(b[i]);
  }
  return false;
}

}  // namespace

bool RisingKeys::go_on_in(const GroupTable& table) {
  const KeyShape shape = table.layout().shape;
  has_fallen_ = has_fallen_ || shape.texts != 0 || table.layout().key_order.empty() ||
                (!last_key_.empty() && is_key_less(table.entry(1), last_key_.data(), shape.words));
  for (std::size_t number = 1; !has_fallen_ && number < table.size(); ++number)
    has_fallen_ = !is_key_less(table.entry(number), table.entry(number + 1), shape.words);
  last_key_.assign(table.entry(table.size()), table.entry(table.size()) + shape.words);
  return !has_fallen_;
}

bool SortedGroups::try_add(GroupTable& table) {
  if (!held_.try_hold(table.bytes())) return false;
  table.drop_slots();
  const auto position_at = [&](u32 number) { return table.layout().first_position(table.entry(number)); };
  const auto end = static_cast<u32>(table.size() + 1);
  std::vector<Stretch> stretches;
  for (u32 first = 1; first != end; first = stretches.back().last + 1) {
    const auto is_in_batch = [&](u32 number) { return position_at(number) >> 32 == position_at(first) >> 32; };
    const auto numbers = std::views::iota(first, end);
    stretches.push_back(
        {position_at(first), nullptr, first, *(std::ranges::partition_point(numbers, is_in_batch) - 1)});
  }
  const std::scoped_lock lock(mutex_);
  tables_.push_back(std::move(table));
  for (const Stretch& stretch : stretches) stretches_.emplace_back(stretch).table = &tables_.back();
  return true;
}

std::vector<PartialGroups> SortedGroups::join_seams() {
  std::ranges::sort(stretches_, {}, &Stretch::position);
  const GroupLayout& layout = tables_[0].layout();
  const auto first_of = [](const Stretch& stretch) { return stretch.table->entry(stretch.first); };
  const auto last_of = [](const Stretch& stretch) { return stretch.table->entry(stretch.last); };
  const auto falls = [&](const Stretch& a, const Stretch& b) {
    return is_key_less(first_of(b), last_of(a), layout.shape.words);
  };
  if (std::ranges::adjacent_find(stretches_, falls) != stretches_.end()) return {};

  // From the last, since one group may fill several stretches. The two sides of a seam are never in one table.
  for (std::size_t i = stretches_.size() - 1; i > 0; --i) {
    Stretch& later = stretches_[i];
    const Stretch& earlier = stretches_[i - 1];
    if (is_key_less(last_of(earlier), first_of(later), layout.shape.words)) continue;
    merge_states(*earlier.table, {&earlier.last, 1}, first_of(later), later.table->texts().data());
    ++later.first;
  }
  std::vector<PartialGroups> groups;
  for (const Stretch& stretch : stretches_) {
    const std::size_t words = std::size_t{stretch.last + 1 - stretch.first} * layout.stride();
    if (words != 0) groups.push_back({{first_of(stretch), words}, stretch.table->texts().data()});
  }
  return groups;
}

std::deque<GroupTable> SortedGroups::take_tables() {
  held_.release(held_.bytes());
  stretches_.clear();
  return std::exchange(tables_, {});
}

}  // namespace graphynx
