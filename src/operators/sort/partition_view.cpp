#include "operators/sort/partition_view.hpp"

#include "base/threads.hpp"

namespace graphynx {

PartitionView::PartitionView(RowStore& store, std::size_t partition)
    : store_(&store),
      partition_(partition),
      rows_(store.rows_in(partition)),
      bytes_(store.partitions() == 1 ? store.bytes() : store.bytes_in(partition)) {}

std::vector<PartitionView> PartitionView::all_of(RowStore& store, unsigned threads) {
  std::vector<PartitionView> views(store.partitions(), PartitionView());
  for_each_range(views.size(), 64, threads, [&](std::size_t first, std::size_t count) {
    for (std::size_t i = first; i < first + count; ++i) views[i] = PartitionView(store, i);
  });
  return views;
}

std::vector<PartitionView::Run> PartitionView::runs(u64 most_rows, u64 most_bytes) const {
  std::vector<Run> runs;
  u64 run_bytes = 0;
  for (std::size_t part = 0; part < store_->size(); ++part) {
    const u64 rows = rows_of(part);
    if (rows == 0) continue;
    const u64 bytes = store_->partitions() == 1 ? store_->bytes_of(part) : rows * (bytes_ / rows_);
    if (runs.empty() || runs.back().rows + rows > most_rows || run_bytes + bytes > most_bytes) {
      runs.push_back({part, part, 0});
      run_bytes = 0;
    }
    runs.back().end = part + 1;
    runs.back().rows += rows;
    run_bytes += bytes;
  }
  return runs;
}

Chunk PartitionView::read(const Run& run) const {
  if (run.rows == rows_) return store_->gather(partition_);
  std::vector<Chunk> fragments;
  for_each_fragment(run, [&](Chunk fragment) { fragments.push_back(std::move(fragment)); });
  return concatenate(fragments);
}

void PartitionView::for_each_fragment(const Run& run, const std::function<void(Chunk)>& visit) const {
  for (std::size_t part = run.first; part < run.end; ++part) {
    if (rows_of(part) != 0) visit(store_->fragment(part, partition_));
  }
}

Chunk PartitionView::take(const Run& run) const {
  if (store_->partitions() != 1 || run.rows == 0) return read(run);
  std::vector<Chunk> parts;
  parts.reserve(run.end - run.first);
  for (std::size_t part = run.first; part < run.end; ++part) parts.push_back(store_->take(part));
  return concatenate(parts);
}

Chunk PartitionView::sample(std::span<const std::size_t> columns, std::size_t count, unsigned threads) const {
  const SampleDraw draw(rows_, count);
  std::vector<u64> first_rows(store_->size() + 1);
  for (std::size_t part = 0; part < store_->size(); ++part) first_rows[part + 1] = first_rows[part] + rows_of(part);
  // Each task joins its own small samples, since a store may have very many parts.
  const std::size_t grain = store_->size() / (std::size_t{4} * threads) + 1;
  std::vector<Chunk> samples((store_->size() + grain - 1) / grain);
  for_each_range(store_->size(), grain, threads, [&](std::size_t first, std::size_t parts) {
    std::vector<Chunk> drawn;
    for (std::size_t part = first; part < first + parts; ++part) {
      const std::vector<u32> rows = draw.rows_among(first_rows[part], rows_of(part));
      if (!rows.empty()) drawn.push_back(graphynx::take(store_->fragment(part, partition_).pick(columns), rows));
    }
    if (!drawn.empty()) samples[first / grain] = concatenate(drawn);
  });
  std::erase_if(samples, [](const Chunk& sample) { return sample.rows == 0; });
  return concatenate(samples);
}

u64 SampleDraw::row(u64 draw) const {
  const auto start = [&](u64 stretch) { return static_cast<u64>(u128{stretch} * rows_ / count_); };
  return start(draw) + gx_mul_high64(gx_hash(seed_ + 1, draw), start(draw + 1) - start(draw));
}

std::vector<u32> SampleDraw::rows_among(u64 first, u64 rows) const {
  std::vector<u32> drawn;
  for (auto draw = static_cast<u64>(u128{first} * count_ / rows_); draw < count_; ++draw) {
    const u64 next = row(draw);
    if (next >= first + rows) break;
    if (next >= first) drawn.push_back(static_cast<u32>(next - first));
  }
  return drawn;
}

}  // namespace graphynx
