#include "operators/sort/dense_groups.hpp"

#include <numeric>

#include "base/threads.hpp"
#include "columns/words.hpp"
#include "operators/sort/sort_kernels.hpp"
#include "operators/sort/sort_keys.hpp"

namespace graphynx {
namespace {

// Each cell is written at a place of its own, and those cache lines should fit a core's cache.
constexpr u64 most_key_cells = 1 << 15;
constexpr std::size_t cell_block = 512;

// Of the ranks of the values that are not null.
std::pair<u64, u64> rank_range(const Vector& column) {
  std::pair<u64, u64> range{~u64{0}, 0};
  for (std::size_t first = 0; first < column.rows; first += cell_block) {
    u64 ranks[cell_block];
    const std::size_t rows = std::min(cell_block, column.rows - first);
    load_ranks(column, first, rows, ranks);
    std::size_t count = column.valid != nullptr ? 0 : rows;
    for (std::size_t i = count; i < rows; count += column.valid[first + i++]) ranks[count] = ranks[i];
    if (count == 0) continue;
    const WordSpread spread = spread_of({ranks, count});
    range = {std::min(range.first, spread.least), std::max(range.second, spread.greatest)};
  }
  return range;
}

}  // namespace

KeyCells::KeyCells(const Chunk& shape, std::size_t keys) {
  for (const Vector& key : std::span(shape.columns).first(keys)) {
    ranges_.push_back({key.dtype});
    if (key.dtype.is_variable() || key.dtype.is_float()) count_ = 0;
  }
}

void KeyCells::widen(const Chunk& rows) {
  for (std::size_t key = 0; key < ranges_.size() && count_ != 0; ++key) {
    const auto [least, greatest] = rank_range(rows.columns[key]);
    const std::scoped_lock lock(mutex_);
    KeyRange& range = ranges_[key];
    if (count_ == 0 || least > greatest) continue;
    const u64 others = count_ / range.digits();
    range.least = std::min(range.least, least);
    range.greatest = std::max(range.greatest, greatest);
    const bool fits = range.greatest - range.least < most_key_cells && others * range.digits() <= most_key_cells;
    count_ = fits ? others * range.digits() : 0;
  }
}

void KeyCells::find(const Chunk& rows, u16* cells) const {
  for (std::size_t first = 0; first < rows.rows; first += cell_block) {
    const std::size_t count = std::min(cell_block, rows.rows - first);
    std::fill_n(cells + first, count, 0);
    for (std::size_t key = 0; key < ranges_.size(); ++key) {
      const Vector& column = rows.columns[key];
      u64 ranks[cell_block];
      load_ranks(column, first, count, ranks);
      append_digits({ranks, count}, column.valid != nullptr ? column.valid + first : nullptr, ranges_[key].least - 1,
                    static_cast<u16>(ranges_[key].digits()), cells + first);
    }
  }
}

Chunk KeyCells::keys_of(std::span<const u16> cells) const {
  Chunk keys{{}, cells.size()};
  const Buffer<u64> words(cells.size());
  const Buffer<u8> valid(cells.size());
  auto stride = static_cast<u32>(count_);
  for (const KeyRange& range : ranges_) {
    const auto digits = static_cast<u32>(range.digits());
    stride /= digits;
    for (std::size_t i = 0; i < cells.size(); ++i) {
      const u32 digit = cells[i] / stride % digits;
      valid[i] = digit != 0 ? 1 : 0;
      words[i] = word_of_rank(range.type, range.least + digit - valid[i]);
    }
    VectorBuilder column(range.type, 1, cells.size());
    column.append_words(words.data(), cells.size(), valid.data());
    keys.columns.push_back(column.finish());
  }
  return keys;
}

// Each stretch of the input counts its rows by cell. The counts then give each stretch its own place in each cell.
ValuesByCell::ValuesByCell(const PartitionView& rows, const KeyCells& cells, const Resources& resources)
    : words(rows.rows() + 16), starts(cells.count() + 1) {
  const std::size_t cell_count = cells.count();
  const u64 stretch_rows = std::max<u64>(rows.rows() / (u64{2} * resources.threads), 8 * cell_count + (1 << 14));
  const std::vector<PartitionView::Run> stretches = rows.runs(stretch_rows, ~u64{0});
  std::vector<Buffer<u16>> cell_of(stretches.size());
  std::vector<LargeVector<u32>> places(stretches.size());
  for_each_index(stretches.size(), resources.threads, [&](std::size_t stretch) {
    u16* next = cell_of[stretch].reserve(stretches[stretch].rows);
    u32* const counts = places[stretch].extend(cell_count);
    rows.for_each_fragment(stretches[stretch], [&](const Chunk& chunk) {
      resources.check_stop();
      cells.find(chunk, next);
      for (const u16 cell : std::span(next, chunk.rows)) ++counts[cell];
      next += chunk.rows;
    });
  });

  for (LargeVector<u32>& own : places) {
    for (std::size_t cell = 0; cell < cell_count; ++cell)
      own[cell] = std::exchange(starts[cell], starts[cell] + own[cell]);
  }
  std::exclusive_scan(starts.data(), starts.data() + starts.size(), starts.data(), 0U);

  for_each_index(stretches.size(), resources.threads, [&](std::size_t stretch) {
    u32* __restrict const next = places[stretch].data();
    for (std::size_t cell = 0; cell < cell_count; ++cell) next[cell] += starts[cell];
    const u16* own_cells = cell_of[stretch].data();
    rows.for_each_fragment(stretches[stretch], [&](const Chunk& chunk) {
      resources.check_stop();
      const u64* __restrict const values = chunk.columns.back().values<u64>();
      u64* __restrict const out = words.data();
      const u16* __restrict const cell = std::exchange(own_cells, own_cells + chunk.rows);
      for (std::size_t row = 0, count = chunk.rows; row < count; ++row) {
        u64* const place = out + next[cell[row]]++;
        *place = values[row];
        // The cells are too many for the processor to foresee where each is written next.
        __builtin_prefetch(place + 8, 1, 2);
      }
    });
  });
}

}  // namespace graphynx
