#include "operators/sort/quantiles.hpp"

#include <deque>

#include "base/threads.hpp"
#include "operators/by_key/key_buckets.hpp"
#include "operators/by_key/scatter.hpp"
#include "operators/sort/group_quantiles.hpp"
#include "operators/sort/split_sizes.hpp"

// A sample shows which groups are large. Each of those gets a partition of its own, with only its values. The rows of
// the other groups are partitioned by hash, and a partition that is too large is split in the same way again. A thread
// then takes a large group or a partition at a time, and all threads share a group that is too much for one. Keys of a
// few small integers need no sample and no hash: if the values fit in memory, a counting sort puts them side by side.
// The order of the groups is left open, since only a join reads them.
namespace graphynx {
namespace {

// One thread is as fast as many for a group of up to so many rows.
constexpr u64 unshared_group_rows = 1 << 17;
// About the work of a task of small cells. A larger cell is a large group.
constexpr u64 cell_task_rows = 1 << 15;

class QuantileSink final : public Sink {
 public:
  explicit QuantileSink(const SinkSetup& setup)
      : quantiles_(*setup.node.as<Quantiles>()), key_count_(quantiles_.keys.size()), resources_(setup.resources) {
    inputs.emplace_back();
    for (const Definition& key : quantiles_.keys) inputs[0].push_back(key.value->column);
    inputs[0].push_back(quantiles_.value->column);
    outputs = defined_columns(setup.node);
    stores_.emplace_back(empty_chunk(setup.graph, inputs[0]), resources_.spill_settings());
    cells_.emplace(stores_[0].shape(), key_count_);
  }

  void consume(std::size_t /*input*/, Position position, Chunk rows) override {
    if (const u8* const valid = rows.columns.back().valid) {
      const Buffer<u32> with_values(rows.rows);
      std::size_t count = 0;
      for (u32 row = 0; row < rows.rows; count += valid[row++]) with_values[count] = row;
      if (count != rows.rows) rows = take(rows, with_values.view().first(count));
    }
    cells_->widen(rows);
    add_in_runs(stores_[0], position, std::move(rows));
  }

  void combine() override {
    stores_[0].seal();
    const PartitionView input(stores_[0]);
    if (input.rows() == 0) return;
    sizes_ = SplitSizes(resources_);
    if (fits_cells(input)) {
      add_cells(input);
    } else if (sizes_.needs_no_split(input) && key_count_ != 0) {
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

  bool fits_cells(const PartitionView& rows) const {
    return cells_->count() != 0 && cells_->count() <= 4 * rows.rows() && rows.rows() < no_row &&
           (key_count_ != 0 || rows.rows() <= cell_task_rows) &&
           rows.shape().columns.back().row_bytes() == sizeof(u64) &&
           rows.rows() * ValuesByCell::bytes_per_row <= resources_.memory->available() / 2;
  }

  void add_cells(const PartitionView& rows) {
    reservation_.hold(rows.rows() * sizeof(u64));
    const ValuesByCell& values = by_cell_.emplace(rows, *cells_, resources_);
    const Chunk shape = rows.shape().pick(key_count_, 1);
    std::vector<u16> small;
    u64 small_rows = 0;
    const auto count = static_cast<u16>(cells_->count());
    for (u16 cell = 0; cell < count; ++cell) {
      const std::span<const u64> words = values.of(cell);
      if (words.size() > cell_task_rows) {
        Chunk own = shape;
        own.rows = own.columns[0].rows = words.size();
        own.columns[0].data = reinterpret_cast<const char*>(words.data());
        // With no budget, since the words are already held.
        RowStore& store = stores_.emplace_back(shape, SpillSettings());
        add_in_runs(store, {}, std::move(own));
        store.seal();
        add_large_group(cells_->keys_of({&cell, 1}), PartitionView(store));
      } else if (!words.empty()) {
        small.push_back(cell);
        small_rows += words.size();
      }
      if (small.empty() || (small_rows < cell_task_rows && cell + 1 != count)) continue;
      tasks_.push_back(
          {std::exchange(small_rows, 0), [this, some = std::exchange(small, {}), type = shape.columns[0].dtype] {
             return quantiles_of_cells(*cells_, *by_cell_, some, type, quantiles_.measures);
           }});
    }
  }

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
    const u64 fair_share = std::max(stores_[0].rows() / (u64{2} * resources_.threads), unshared_group_rows);
    if (values.rows() > fair_share || values.bytes() > sizes_.thread_bytes()) {
      tasks_.push_back({0, [result = work(resources_.threads)] { return result; }});
    } else {
      tasks_.push_back({values.rows(), [work] { return work(1); }});
    }
  }

  KeyBuckets buckets_for(const PartitionView& rows, unsigned level) const {
    const RowSequence sequence({std::shared_ptr<void>(), &rows.store()}, rows.partition());
    const u64 partitions = sizes_.partitions_for(rows);
    return {{&sequence, 1}, key_count_, {rows.rows() / partitions + 1, 2 * partitions, sizes_.thread_bytes()}, level};
  }

  void split(const PartitionView& rows, unsigned level) {
    const KeyBuckets buckets = buckets_for(rows, level);
    const std::size_t large = buckets.frequent();
    RowStore& values = stores_.emplace_back(rows.shape().pick(key_count_, 1), resources_.spill_settings(), large);
    RowStore& others = stores_.emplace_back(rows.shape(), resources_.spill_settings(), buckets.size() - large);
    const std::vector<PartitionView::Run> runs = sizes_.runs_of(rows);
    for_each_index(runs.size(), resources_.threads, [&](std::size_t run) {
      resources_.check_stop();
      distribute(rows.take(runs[run]), buckets, {run}, values, others);
    });
    values.seal();
    others.seal();

    for (std::size_t group = 0; const PartitionView& own : PartitionView::all_of(values, resources_.threads))
      add_large_group(buckets.frequent_keys().slice(group++, 1), own);
    for (const PartitionView& partition : PartitionView::all_of(others, resources_.threads)) {
      if (partition.rows() != 0) sizes_.is_too_large(partition) ? split(partition, level + 1) : add_groups(partition);
    }
  }

  void distribute(const Chunk& rows, const KeyBuckets& buckets, Position position, RowStore& values,
                  RowStore& others) const {
    std::vector<u32> starts(buckets.size() + 1);
    const Vector grouped = group_places<u16>(buckets.buckets_of(rows.pick(0, key_count_)).view(), starts);
    const std::span<const u32> places(grouped.values<u32>(), rows.rows);
    std::vector<u32> other_starts(starts.begin() + static_cast<std::ptrdiff_t>(buckets.frequent()), starts.end());
    starts.resize(buckets.frequent() + 1);
    const u32 in_large = starts.back();
    if (in_large == 0) return others.add(position, scatter(rows, places), std::move(other_starts));
    if (in_large == rows.rows)
      return values.add(position, scatter(rows.pick(key_count_, 1), places), std::move(starts));

    const Vector inverse = places_in(places);
    const std::span<const u32> order(inverse.values<u32>(), rows.rows);
    for (u32& start : other_starts) start -= in_large;
    values.add(position, take(rows.pick(key_count_, 1), order.first(in_large)), std::move(starts));
    others.add(position, take(rows, order.subspan(in_large)), std::move(other_starts));
  }

  const Quantiles& quantiles_;
  std::size_t key_count_;
  Resources resources_;
  SplitSizes sizes_{resources_};
  // The input, then the partitions of each split.
  std::deque<RowStore> stores_;
  std::optional<KeyCells> cells_;
  std::optional<ValuesByCell> by_cell_;
  Reservation reservation_{resources_.memory};
  std::vector<Task> tasks_;
  std::size_t given_ = 0;
};

}  // namespace

std::unique_ptr<Sink> make_quantiles(const SinkSetup& setup) { return std::make_unique<QuantileSink>(setup); }

}  // namespace graphynx
