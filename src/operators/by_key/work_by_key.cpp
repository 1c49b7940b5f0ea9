#include "operators/by_key/work_by_key.hpp"

#include <numeric>

#include "operators/by_key/key_buckets.hpp"
#include "operators/by_key/key_clusters.hpp"
#include "operators/by_key/scatter.hpp"

// Rows go to buckets and results come back by the same route, so that nothing is accessed at random outside a cache.
//
// 1. Each run of neighbouring rows is grouped by bucket and stored, with the place that each row went to.
// 2. Each bucket is worked on. Threads take a small bucket each, and a large one together. A shared bucket that is too
//    large goes through these three steps again, with another hash.
// 3. Each run collects its part of every bucket's results, and puts them back in the order of its rows.
//
// The stores go to disk when memory is short, so spilling needs no other algorithm. Rows that come sorted by key
// are in buckets as they stand, and need only the second step.
namespace graphynx {
namespace {

constexpr std::size_t cached_rows = 32 << 10;
constexpr std::size_t most_buckets = 2048;
// A smaller part of a bucket is not worth a read from disk.
constexpr std::size_t least_spilled_fragment = 8 << 10;
// Only keys that were made to have one hash stay together for so many levels.
constexpr unsigned most_levels = 8;

struct Load {
  Load(std::span<const RowSequence> sides, const KeyedWork& work) {
    for (const RowSequence& side : sides) {
      rows += side.rows();
      bytes += side.bytes();
    }
    // Rows and results are each gathered and reordered, beside the hash table and the arrays of a sort.
    work_bytes = 2 * (bytes + sides[0].rows() * work.result_row_bytes) + 64 * rows;
  }

  u64 rows = 0;
  u64 bytes = 0;
  u64 work_bytes;
};

void work_at_level(std::span<const RowSequence> sides, const KeyedWork& work, const Workspace& workspace,
                   const Emit& emit, unsigned level);

void work_in_memory(std::span<const RowSequence> sides, const KeyedWork& work, const Workspace& workspace,
                    const Emit& emit) {
  std::vector<Chunk> chunks;
  chunks.reserve(sides.size());
  for (const RowSequence& side : sides) chunks.push_back(side.read_all());
  emit(0, work.on_some_keys(chunks, workspace.alone()));
}

struct Bucket {
  std::vector<RowSequence> sides;
  // If so, the sides lack the key's columns.
  bool has_one_key;
  u64 first_result;
};

struct Buckets {
  std::size_t count;
  u64 rows;
  std::function<Bucket(std::size_t)> at;
};

// One thread takes a bucket, unless the others would then have to wait for it.
void work_on_buckets(const Buckets& buckets, const KeyedWork& work, const Workspace& workspace, const Emit& emit,
                     unsigned level) {
  const auto work_on = [&](const Bucket& bucket, const Workspace& own, bool fits) {
    const Emit give = [&](u64 first, Chunk rows) { emit(bucket.first_result + first, std::move(rows)); };
    if (bucket.has_one_key) return work.on_one_key(bucket.sides, own, give);
    fits ? work_in_memory(bucket.sides, work, own, give) : work_at_level(bucket.sides, work, own, give, level);
  };
  const u64 most_rows = std::max<u64>(buckets.rows / (u64{3} * workspace.threads), 2 * cached_rows);
  const Workspace alone = workspace.alone();
  std::vector<u8> is_large(buckets.count);
  workspace.for_each(buckets.count, [&](std::size_t number) {
    const Bucket bucket = buckets.at(number);
    if (bucket.sides[0].rows() == 0) return;
    const Load load(bucket.sides, work);
    const bool fits = load.work_bytes <= alone.thread_bytes;
    is_large[number] = load.rows > most_rows || (bucket.has_one_key && !fits);
    if (is_large[number] == 0) work_on(bucket, alone, fits && load.rows <= 8 * cached_rows);
  });
  for (std::size_t number = 0; number < buckets.count; ++number) {
    if (is_large[number] != 0) work_on(buckets.at(number), workspace, false);
  }
}

class Route {
 public:
  Route(std::span<const RowSequence> sides, const KeyedWork& work, const Workspace& workspace, unsigned level)
      : work_(work),
        workspace_(workspace),
        level_(level),
        load_(sides, work),
        buckets_(sides, work.keys, limits(), level),
        batches_(batches_of(sides[0], work.result_row_bytes)),
        runs_(runs_in(batches_)),
        starts_(runs_.size()),
        places_(Chunk{{Vector(DType::u32)}}, workspace.spill_settings()) {
    for (const RowSequence& side : sides) distribute(side);
    places_.seal();
    count_rows();
  }

  void run(const Emit& emit) {
    const RowSequence results = collect_rows(work_.result_shape, workspace_.spill_settings(), [&](const Emit& keep) {
      work_on_buckets({buckets_.size(), load_.rows, [&](std::size_t number) { return bucket_at(number); }}, work_,
                      workspace_, keep, level_ + 1);
    });
    sides_.clear();
    workspace_.for_each(batches_.size(), [&](std::size_t batch) { return_results(batches_[batch], results, emit); });
  }

 private:
  // The bucket of a frequent key says what the key is, so its rows go without their keys.
  struct ScatteredSide {
    std::shared_ptr<RowStore> frequent;
    std::shared_ptr<RowStore> shared;
  };

  bool may_spill() const { return load_.bytes > workspace_.thread_bytes * workspace_.threads / 2; }

  KeyBuckets::Limits limits() const {
    const std::size_t fitting_rows = workspace_.thread_bytes / 2 / (load_.work_bytes / load_.rows);
    const std::size_t spilled_buckets = std::max<std::size_t>(workspace_.run_bytes() / least_spilled_fragment, 16);
    const std::size_t shared_rows = std::clamp<u64>(load_.rows / (u64{4} * workspace_.threads), 4096, cached_rows);
    return {std::clamp<std::size_t>(fitting_rows, 1, shared_rows),
            may_spill() ? std::min(spilled_buckets, most_buckets) : most_buckets, workspace_.run_bytes()};
  }

  // The results of a batch go out as one chunk. It is mostly a chunk of the input, so they need no copy to join it.
  std::vector<RowRange> batches_of(const RowSequence& side, std::size_t made_row_bytes) const {
    return workspace_.runs_of(side, made_row_bytes, 4 * cached_rows);
  }

  // A run should fit the second cache, but leave a good many rows for each bucket.
  std::vector<RowRange> runs_in(std::span<const RowRange> batches) const {
    const std::size_t most_rows = std::max((may_spill() ? 4096 : 256) * buckets_.size(), cached_rows);
    std::vector<RowRange> runs;
    for (const RowRange& batch : batches) cut_evenly(batch, most_rows, runs);
    return runs;
  }

  void distribute(const RowSequence& side) {
    const bool is_first = sides_.empty();
    const std::size_t frequent = buckets_.frequent();
    const SpillSettings settings = workspace_.spill_settings();
    const ScatteredSide& to =
        sides_.emplace_back(std::make_shared<RowStore>(without_keys(side.shape()), settings, frequent),
                            std::make_shared<RowStore>(side.shape(), settings, buckets_.size() - frequent));
    const std::vector<RowRange> runs = is_first ? runs_ : runs_in(batches_of(side, 0));
    workspace_.for_each(runs.size(), [&](std::size_t run) {
      const Chunk rows = side.read(runs[run].first, runs[run].count);
      std::vector<u32> starts(buckets_.size() + 1);
      Vector places = group_places<u16>(buckets_.buckets_of(rows.pick(0, work_.keys)).view(), starts);
      store_run(to, run, rows, {places.values<u32>(), rows.rows}, starts);
      if (!is_first) return;
      places_.add({run}, {{std::move(places)}, rows.rows});
      starts_[run] = std::move(starts);
    });
    to.frequent->seal();
    to.shared->seal();
  }

  Chunk without_keys(const Chunk& rows) const { return rows.pick(work_.keys, rows.columns.size() - work_.keys); }

  void store_run(const ScatteredSide& to, u64 run, const Chunk& rows, std::span<const u32> places,
                 std::span<const u32> starts) const {
    const std::span<const u32> own_starts = starts.first(buckets_.frequent() + 1);
    const u32 split = own_starts.back();
    if (split == rows.rows)
      return to.frequent->add({run}, scatter(without_keys(rows), places), {own_starts.begin(), own_starts.end()});

    const Chunk grouped = scatter(rows, places);
    Chunk frequent = without_keys(grouped).slice(0, split);
    Chunk shared = grouped.slice(split, rows.rows - split);
    // A small slice would keep the whole run in memory, unknown to the budget.
    for (Vector& column : (frequent.rows < shared.rows ? frequent : shared).columns) column = flat_copy(column);
    std::vector<u32> shared_starts(own_starts.end() - 1, starts.end());
    for (u32& start : shared_starts) start -= split;
    to.frequent->add({run}, std::move(frequent), {own_starts.begin(), own_starts.end()});
    to.shared->add({run}, std::move(shared), std::move(shared_starts));
  }

  void count_rows() {
    const std::size_t buckets = buckets_.size();
    rows_before_.reserve(runs_.size() * buckets);
    first_results_.resize(buckets + 1);
    const unsigned threads = rows_before_.size() < cached_rows ? 1 : workspace_.threads;
    for_each_range(buckets, 64, threads, [&](std::size_t first, std::size_t count) {
      for (std::size_t run = 0; run < runs_.size(); ++run) {
        for (std::size_t bucket = first; bucket < first + count; ++bucket) {
          rows_before_[run * buckets + bucket] = first_results_[bucket + 1];
          first_results_[bucket + 1] += starts_[run][bucket + 1] - starts_[run][bucket];
        }
      }
    });
    std::inclusive_scan(first_results_.begin(), first_results_.end(), first_results_.begin());
  }

  Bucket bucket_at(std::size_t number) const {
    Bucket bucket{{}, number < buckets_.frequent(), first_results_[number]};
    for (const auto& [frequent, shared] : sides_) {
      bucket.sides.push_back(bucket.has_one_key ? RowSequence(frequent, number)
                                                : RowSequence(shared, number - buckets_.frequent()));
    }
    return bucket;
  }

  void return_results(RowRange batch, const RowSequence& results, const Emit& emit) {
    std::vector<VectorBuilder> columns;
    columns.reserve(results.columns());
    for (const Vector& like : work_.result_shape.columns) columns.emplace_back(like.dtype, like.width, batch.count);
    std::vector<RowRange> ranges(buckets_.size());
    std::size_t run = std::ranges::lower_bound(runs_, batch.first, {}, &RowRange::first) - runs_.begin();
    for (; run < runs_.size() && runs_[run].first < batch.first + batch.count; ++run) {
      for (std::size_t bucket = 0; bucket < ranges.size(); ++bucket) {
        ranges[bucket] = {first_results_[bucket] + rows_before_[run * ranges.size() + bucket],
                          starts_[run][bucket + 1] - starts_[run][bucket]};
      }
      const Chunk grouped = results.read(ranges);
      const Vector places = places_.take(run).columns[0];
      for (std::size_t i = 0; i < columns.size(); ++i)
        columns[i].append(grouped.columns[i], {places.values<u32>(), places.rows});
    }
    Chunk rows{{}, batch.count};
    for (VectorBuilder& column : columns) rows.columns.push_back(column.finish());
    emit(batch.first, std::move(rows));
  }

  const KeyedWork& work_;
  const Workspace& workspace_;
  unsigned level_;
  Load load_;
  KeyBuckets buckets_;
  std::vector<ScatteredSide> sides_;

  // These are of the first side.
  std::vector<RowRange> batches_;
  std::vector<RowRange> runs_;
  // For each run: where each bucket starts, and where each row went.
  std::vector<std::vector<u32>> starts_;
  RowStore places_;
  // By run and then by bucket: the rows that the bucket has from earlier runs.
  Buffer<u64> rows_before_;
  // The results of all buckets are stored in turn.
  std::vector<u64> first_results_;
};

void work_at_level(std::span<const RowSequence> sides, const KeyedWork& work, const Workspace& workspace,
                   const Emit& emit, unsigned level) {
  const Load load(sides, work);
  const bool is_small = load.rows <= cached_rows && load.work_bytes <= workspace.thread_bytes;
  if (is_small || load.rows <= 16 || level == most_levels) return work_in_memory(sides, work, workspace, emit);
  Route(sides, work, workspace, level).run(emit);
}

}  // namespace

void work_by_key(std::span<const RowSequence> sides, const KeyedWork& work, const Workspace& workspace,
                 const Emit& emit) {
  if (sides[0].rows() == 0) return;
  if (work.keys == 0) return work.on_one_key(sides, workspace, emit);
  const RowSequence& first = sides[0];
  const std::vector<KeyCluster> clusters = sides.size() == 1 && first.rows() > cached_rows
                                               ? find_clusters(first.pick(0, work.keys), workspace)
                                               : std::vector<KeyCluster>();
  if (clusters.empty()) return work_at_level(sides, work, workspace, emit, 0);
  const auto bucket_at = [&](std::size_t number) {
    const auto [rows, has_one_key] = clusters[number];
    const std::size_t skipped = has_one_key ? work.keys : 0;
    return Bucket{{first.slice(rows).pick(skipped, first.columns() - skipped)}, has_one_key, rows.first};
  };
  work_on_buckets({clusters.size(), first.rows(), bucket_at}, work, workspace, emit, 0);
}

}  // namespace graphynx
