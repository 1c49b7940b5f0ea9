#include "operators/aggregate/group_order.hpp"

#include <algorithm>
#include <numeric>

#include "operators/partitioning.hpp"
#include "operators/sort/packed_sort.hpp"

namespace graphynx {
namespace {

constexpr std::size_t least_range_rows = std::size_t{4} << 10;
constexpr std::size_t most_range_rows = std::size_t{32} << 10;
constexpr std::size_t most_range_bytes = std::size_t{4} << 20;
constexpr std::size_t least_fragment_rows = 12;

}  // namespace

Vector first_positions(const GroupTable& groups) {
  VectorBuilder builder(DType::u64, 1, groups.size());
  u64* const positions = builder.extend<u64>(groups.size());
  for (std::size_t i = 0; i < groups.size(); ++i) positions[i] = groups.layout().first_position(groups.entry(i + 1));
  return builder.finish();
}

Buffer<u32> order_by_position(const Vector& positions) {
  return packed_sort({{positions}, positions.rows}, leading_keys(1));
}

void GroupOrder::choose_ranges(const GroupTable& sample, const Vector& positions, double share) {
  const auto total = static_cast<std::size_t>(static_cast<double>(sample.size()) / share);
  const std::size_t threads = resources_.threads;
  const std::size_t bytes = std::min(resources_.memory->available() / (8 * threads), most_range_bytes);
  const std::size_t row_bytes = sample.layout().stride() * sizeof(u64) + sample.texts().size() / sample.size();
  const std::size_t rows = std::min(std::clamp(total / (4 * threads), least_range_rows, most_range_rows),
                                    std::max(bytes, resources_.batch_bytes / 8) / row_bytes + 1);
  const std::size_t ranges = total / rows + 1;
  if (ranges > std::min(sample.size() / least_fragment_rows + 1, most_partitions)) return;
  const Buffer<u32> order = order_by_position(positions);
  bounds_.assign(ranges + 1, 0);
  for (std::size_t i = 1; i < ranges; ++i) bounds_[i] = positions.values<u64>()[order[i * sample.size() / ranges]];
  bounds_.back() = ~u64{0};
}

void GroupOrder::add(const GroupTable& groups, double share, const Tabulate& tabulate) {
  const Vector positions = first_positions(groups);
  std::call_once(has_ranges_, [&] {
    choose_ranges(groups, positions, share);
    Chunk shape = tabulate({});
    shape.columns.emplace_back(DType::u64);
    if (bounds_.empty()) {
      sorter_.emplace(shape, std::vector<SortKey>{{shape.columns.size() - 1}}, resources_);
    } else {
      store_.emplace(shape, resources_.spill_settings(), bounds_.size() - 1);
    }
  });
  if (sorter_) {
    Buffer<u32> all(positions.rows);
    std::iota(all.data(), all.data() + all.size(), 0);
    Chunk rows = tabulate(all.view());
    rows.columns.push_back(positions);
    return sorter_->add({positions.values<u64>()[0]}, std::move(rows));
  }
  const Buffer<u16> range_of(positions.rows);
  // Fragments are combined roughly in order, so a group is mostly in the range of the one before.
  for (std::size_t i = 0, range = 0; i < positions.rows; ++i) {
    const u64 position = positions.values<u64>()[i];
    if (position < bounds_[range] || position >= bounds_[range + 1])
      range = std::upper_bound(bounds_.begin(), bounds_.end() - 1, position) - bounds_.begin() - 1;
    range_of[i] = static_cast<u16>(range);
  }
  Grouping grouping(range_of.view(), store_->partitions());
  Chunk rows = tabulate(grouping.order.view());
  rows.columns.push_back(take(positions, grouping.order.view()));
  store_->add({}, std::move(rows), std::move(grouping.starts));
}

std::size_t GroupOrder::seal() {
  if (sorter_) sorter_->combine();
  if (!store_) return sorter_ ? sorter_->most_chunks() : 0;
  store_->seal();
  return store_->partitions();
}

Chunk GroupOrder::range(std::size_t number) const {
  resources_.check_stop();
  if (sorter_) {
    const Chunk rows = sorter_->sorted_chunk(number);
    return rows.pick(0, rows.columns.size() - 1);
  }
  Chunk rows = store_->gather(number);
  const Buffer<u32> order = order_by_position(rows.columns.back());
  rows.columns.pop_back();
  return take(rows, order.view());
}

}  // namespace graphynx
