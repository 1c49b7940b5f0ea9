#include "operators/sort/quantiles.hpp"

#include <deque>
#include <numeric>

#include "base/threads.hpp"
#include "operators/partitioning.hpp"
#include "operators/sort/group_numbers.hpp"
#include "operators/sort/group_quantiles.hpp"
#include "operators/sort/split_sizes.hpp"

// A sample shows which groups are large. Each of those gets a partition of its own, with only its values. The rows of
// the other groups are partitioned by hash, and a partition that is too large is split in the same way again. A thread
// then takes a large group or a partition at a time, and all threads share a group that is too much for one. The order
// of the groups is left open, since only a join reads them.
namespace graphynx {
namespace {

constexpr u64 large_group_rows = 1 << 14;
constexpr u64 key_sample_rows = 1 << 14;
// A key that the sample has less often says little about its group.
constexpr u64 least_sampled_rows = 16;

// The large groups of some rows.
struct LargeGroups {
  Chunk keys;
  // An estimate of the share of the rows that are in none of them.
  double other_share = 1;
};

class QuantileSink final : public Sink {
 public:
  explicit QuantileSink(const SinkSetup& setup)
      : quantiles_(*setup.node.as<Quantiles>()), key_count_(quantiles_.keys.size()), resources_(setup.resources) {
    inputs.emplace_back();
    for (const Definition& key : quantiles_.keys) inputs[0].push_back(key.value->column);
    inputs[0].push_back(quantiles_.value->column);
    outputs = defined_columns(setup.node);
    stores_.emplace_back(empty_chunk(setup.graph, inputs[0]), resources_.spill_settings());
  }

  void consume(std::size_t /*input*/, Position position, Chunk rows) override {
    if (const u8* const valid = rows.columns.back().valid) {
      const Buffer<u32> with_values(rows.rows);
      std::size_t count = 0;
      for (u32 row = 0; row < rows.rows; count += valid[row++]) with_values[count] = row;
      if (count != rows.rows) rows = take(rows, with_values.view().first(count));
    }
    add_in_runs(stores_[0], position, std::move(rows));
  }

  void combine() override {
    stores_[0].seal();
    const PartitionView input(stores_[0]);
    if (input.rows() == 0) return;
    sizes_ = SplitSizes(resources_);
    if (sizes_.needs_no_split(input)) {
      add_groups(input);
    } else {
      key_count_ == 0 ? add_large_group({{}, 1}, input) : split(input, 0);
    }
    // The threads end at about the same time if the longest tasks start first.
    std::ranges::stable_sort(tasks_, std::greater(), &Task::rows);
  }

  PendingRows next() override { return given_ < tasks_.size() ? std::move(tasks_[given_++].work) : PendingRows(); }
  u64 most_chunks() const override { return tasks_.size(); }

 private:
  struct Task {
    u64 rows;
    PendingRows work;
  };

  void add_groups(const PartitionView& rows) {
    tasks_.push_back(
        {rows.rows(), [this, rows] { return quantiles_of_groups(rows.take(rows.whole()), quantiles_.measures); }});
  }

  void add_large_group(Chunk key, const PartitionView& values) {
    const auto work = [this, key = std::move(key), values](unsigned threads) {
      Resources resources = resources_;
      resources.threads = threads;
      Chunk result = quantiles_of_one_group(values, quantiles_.measures, resources);
      result.columns.insert(result.columns.begin(), key.columns.begin(), key.columns.end());
      return result;
    };
    const u64 fair_share = std::max(stores_[0].rows() / (u64{2} * resources_.threads), 8 * large_group_rows);
    if (values.rows() > fair_share || values.bytes() > sizes_.thread_bytes()) {
      tasks_.push_back({0, [result = work(resources_.threads)] { return result; }});
    } else {
      tasks_.push_back({values.rows(), [work] { return work(1); }});
    }
  }

  LargeGroups find_large_groups(const PartitionView& rows) const {
    std::vector<std::size_t> key_columns(key_count_);
    std::iota(key_columns.begin(), key_columns.end(), 0);
    const u64 least_rows = std::min(large_group_rows, sizes_.thread_bytes() / (rows.bytes() / rows.rows() + 1) / 4 + 1);
    const u64 wanted = std::min(key_sample_rows, 2 * least_sampled_rows * (rows.rows() / least_rows + 1));
    const Chunk sample = rows.sample(key_columns, sizes_.sample_rows(rows, wanted), resources_.threads);
    const Buffer<u32> group_of(sample.rows);
    const GroupNumbers groups(sample, group_of.data());
    std::vector<u64> counts(groups.count());
    for (const u32 group : group_of.view()) ++counts[group - 1];

    const u64 least_count =
        std::max(std::min(least_sampled_rows, sample.rows / 2), least_rows * sample.rows / rows.rows());
    std::vector<u32> first_rows;
    u64 others = 0;
    for (std::size_t group = 0; group < groups.count(); ++group)
      counts[group] >= least_count ? first_rows.push_back(groups.first_rows()[group]) : void(others += counts[group]);
    return {take(sample, first_rows), static_cast<double>(others) / static_cast<double>(sample.rows)};
  }

  void split(const PartitionView& rows, unsigned level) {
    const LargeGroups large = find_large_groups(rows);
    const GroupNumbers large_numbers(large.keys, Buffer<u32>(large.keys.rows).data());
    const auto partitions = static_cast<u64>(static_cast<double>(sizes_.partitions_for(rows)) * large.other_share) + 1;
    RowStore& others = stores_.emplace_back(rows.shape(), resources_.spill_settings(), partitions);
    RowStore& values = stores_.emplace_back(rows.shape().pick(key_count_, 1), resources_.spill_settings(),
                                            std::max<std::size_t>(large.keys.rows, 1));

    const std::vector<PartitionView::Run> runs = sizes_.runs_of(rows);
    for_each_index(runs.size(), resources_.threads, [&](std::size_t run) {
      resources_.check_stop();
      Chunk chunk = rows.take(runs[run]);
      if (large.keys.rows != 0) chunk = store_large_groups(chunk, large_numbers, {run}, values);
      if (chunk.rows == 0) return;
      Grouping grouping = group_by_hash(chunk, key_count_, partitions, level);
      others.add({run}, take(chunk, grouping.order.view()), std::move(grouping.starts));
    });
    others.seal();
    values.seal();

    const std::vector<PartitionView> groups = PartitionView::all_of(values, resources_.threads);
    for (std::size_t group = 0; group < large.keys.rows; ++group)
      add_large_group(large.keys.slice(group, 1), groups[group]);
    for (const PartitionView& partition : PartitionView::all_of(others, resources_.threads)) {
      if (partition.rows() != 0) sizes_.is_too_large(partition) ? split(partition, level + 1) : add_groups(partition);
    }
  }

  // Returns the other rows.
  Chunk store_large_groups(const Chunk& rows, const GroupNumbers& large, Position position, RowStore& values) const {
    const Buffer<u32> numbers(rows.rows);
    large.find(rows, numbers.data());
    const Buffer<u16> group_of(rows.rows);
    std::ranges::transform(numbers.view(), group_of.data(), [](u32 number) { return static_cast<u16>(number); });
    const Grouping grouping(group_of.view(), large.count() + 1);
    const u32 other_count = grouping.starts[1];
    std::vector<u32> starts(grouping.starts.begin() + 1, grouping.starts.end());
    for (u32& start : starts) start -= other_count;
    values.add(position, take(rows.pick(key_count_, 1), grouping.order.view().subspan(other_count)), std::move(starts));
    return take(rows, grouping.order.view().first(other_count));
  }

  const Quantiles& quantiles_;
  std::size_t key_count_;
  Resources resources_;
  SplitSizes sizes_{resources_};
  // The input, then the partitions of each split.
  std::deque<RowStore> stores_;
  std::vector<Task> tasks_;
  std::size_t given_ = 0;
};

}  // namespace

std::unique_ptr<Sink> make_quantiles(const SinkSetup& setup) { return std::make_unique<QuantileSink>(setup); }

}  // namespace graphynx
