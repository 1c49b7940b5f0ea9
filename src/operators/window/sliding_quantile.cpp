#include "operators/window/sliding_quantile.hpp"

#include <graphynx/error.hpp>
#include <ranges>

#include "columns/vector_access.hpp"
#include "operators/by_key/scatter.hpp"
#include "operators/by_key/sorted_work.hpp"
#include "operators/sort/sorted_order.hpp"
#include "operators/window/rank_set.hpp"
#include "operators/window/value_band.hpp"

// Rows are taken in steps, over which the frames move about their own length. The values that any frame of a step has
// are its candidates. They are sorted once, and a frame is then a set of their ranks, in which a cursor follows the
// quantile as ranks come and go.
//
// Frames that are much longer than a step have a core in common. The other values can move the quantile only so far
// within the core, so only that band of the core's values joins the candidates.
namespace graphynx {
namespace {

// What a step needs for each row that enters or leaves a frame, with its share of the band.
constexpr std::size_t moved_row_bytes = 3 * (sorting_bytes_per_row + 3 * sizeof(u64));

constexpr u64 row_mask = 0xFFFFFFFF;

// Words that stand for texts, and have their order: each text's place among the sorted ones, above its row's number.
RowSequence words_for_texts(const RowSequence& texts, const Workspace& workspace) {
  if (texts.rows() > row_mask)
    throw DataError("a partition has too many rows for a sliding quantile of text", "give the window more keys");
  const Chunk shape{{Vector(DType::u64)}};
  const auto words_like = [](const Vector& column, const auto& word_of) {
    VectorBuilder words(DType::u64, 1, column.rows);
    std::ranges::transform(std::views::iota(u64{0}, column.rows), words.extend<u64>(column.rows, column.valid),
                           word_of);
    return Chunk{{words.finish()}, column.rows};
  };
  const auto number_places = [&](const RowSequence& sorted, const Emit& give) {
    const std::vector<RowRange> runs = workspace.runs_of(sorted);
    workspace.for_each(runs.size(), [&](std::size_t run) {
      const u64 first = runs[run].first;
      give(first, words_like(sorted.read(0, first, runs[run].count), [&](u64 i) { return first + i; }));
    });
  };
  return collect_rows(shape, workspace.spill_settings(), [&](const Emit& keep) {
    work_in_order(texts, leading_keys(1), {shape, sizeof(u64), number_places}, workspace, [&](u64 first, Chunk rows) {
      const Vector& places = rows.columns[0];
      keep(first, words_like(places, [&](u64 i) { return places.values<u64>()[i] << 32 | (first + i); }));
    });
  });
}

class QuantileStep {
 public:
  QuantileStep(const WindowCall& call, const RowSequence& values, std::span<const Frames> sides, std::size_t rows)
      : call_(call), values_(values), rows_(rows) {
    std::size_t candidates = 0;
    std::vector<RowRange> ranges;
    const auto add = [&](i64 first, i64 end) {
      ranges.push_back({static_cast<u64>(first), static_cast<std::size_t>(end - first)});
      candidates += ranges.back().count;
    };
    for (const auto [first, end] : sides) {
      const i64 moved = (first[rows - 1] - first[0]) + (end[rows - 1] - end[0]);
      const i64 shared = end[0] - first[rows - 1];
      const i64 core = shared > 2 * moved + block_rows ? shared : 0;
      const i64 shift = static_cast<i64>(candidates) - first[0];
      sides_.push_back({{first, end}, shift, shift - core, first[0] + shift, first[0] + shift});
      add(first[0], core != 0 ? first[rows - 1] : end[rows - 1]);
      if (core == 0) continue;
      add(end[0], end[rows - 1]);
      cores_.push_back({static_cast<u64>(first[rows - 1]), static_cast<std::size_t>(core)});
    }
    candidates_ = values.read(ranges);
  }

  void append_to(VectorBuilder& results, const Workspace& workspace) {
    const std::size_t moving = candidates_.rows;
    if (!cores_.empty()) add_band(workspace);
    const SortKey key{0};
    const Buffer<u32> order = sorted_order(candidates_, {&key, 1});
    const Vector places = places_in(order.view());
    const Vector& column = candidates_.columns[0];
    const Buffer<u64> words(column.rows);
    gather_words(column, order.view(), words.data());

    const u32* const rank_of = places.values<u32>();
    RankSet frame(valid_rows(column, {0, column.rows}, false).count);
    for (std::size_t candidate = moving; candidate < column.rows; ++candidate) frame.insert(rank_of[candidate]);
    const Buffer<u64> found(rows_);
    const Buffer<u8> valid(rows_);
    const bool is_text = call_.result_type.is_variable();
    const u64 mask = is_text ? row_mask : ~u64{0};
    QuantilePlace place(call_.reduction, call_.fraction, 1);
    for (std::size_t i = 0, placed_count = 1; i < rows_; ++i) {
      for (Side& side : sides_) side.move_to(i, rank_of, frame);
      const u64 count = frame.size() + left_out_;
      valid[i] = count != 0;
      found[i] = is_text ? ~u64{0} : 0;
      if (count == 0) continue;
      if (count != std::exchange(placed_count, count)) place = {call_.reduction, call_.fraction, count};
      const u32 rank = frame.select(place.low - below_band_);
      found[i] = words[rank] & mask;
      if (place.high != place.low) found[i] = place.between(column.dtype, found[i], words[frame.next(rank + 1)]);
    }
    results.append_words(found.data(), rows_, is_text ? nullptr : valid.data());
  }

 private:
  struct Side {
    void move_to(std::size_t row, const u32* rank_of, RankSet& frame) {
      const i64 first = frames.first[row] + first_shift;
      for (const i64 gone = std::min(first, held_end); held_first < gone; ++held_first)
        frame.erase(rank_of[held_first]);
      held_first = first;
      for (held_end = std::max(held_end, first); held_end < frames.end[row] + end_shift; ++held_end)
        frame.insert(rank_of[held_end]);
    }

    Frames frames;
    // From the numbers of rows to those of candidates, before the core and after it.
    i64 first_shift;
    i64 end_shift;
    // The candidates that are in the set.
    i64 held_first;
    i64 held_end;
  };

  void add_band(const Workspace& workspace) {
    const ValueBand core(values_, cores_, workspace);
    if (core.count() == 0) return;
    const u64 others = candidates_.rows;
    below_band_ = std::max(QuantilePlace(call_.reduction, call_.fraction, core.count()).low, others) - others;
    const u64 end =
        std::min(QuantilePlace(call_.reduction, call_.fraction, core.count() + others).low + 2, core.count());
    const Chunk both[] = {candidates_, {{core.sorted(below_band_, end)}, end - below_band_}};
    candidates_ = concatenate(both);
    left_out_ = core.count() - both[1].rows;
  }

  const WindowCall& call_;
  const RowSequence& values_;
  std::size_t rows_;
  std::vector<Side> sides_;
  std::vector<RowRange> cores_;
  Chunk candidates_;
  // The values of the cores that are no candidates, and those of them that are below the band.
  u64 left_out_ = 0;
  u64 below_band_ = 0;
};

// The first and the end of each side in turn.
std::vector<Buffer<i64>> find_bounds(const Frame& frame, const StretchLayout& layout, RowRange rows) {
  std::vector<Buffer<i64>> bounds;
  for (std::size_t done = 0; done < rows.count; done += block_rows) {
    FrameBlock block(layout, rows.first + done);
    const std::vector<Frames> sides = block.sides(frame);
    bounds.resize(2 * sides.size());
    for (std::size_t i = 0; i < bounds.size(); ++i)
      std::copy_n(i % 2 == 0 ? sides[i / 2].first : sides[i / 2].end, block.rows, bounds[i].reserve(rows.count) + done);
  }
  return bounds;
}

}  // namespace

SlidingQuantile::SlidingQuantile(const WindowCall& call, const RowSequence& rows, const Workspace& workspace)
    : call_(call), workspace_(workspace), values_(rows.pick(*call.argument, 1)) {
  if (call.result_type.is_variable()) values_ = words_for_texts(values_, workspace);
}

void SlidingQuantile::append(const StretchLayout& layout, RowRange rows, VectorBuilder& results) const {
  const std::vector<Buffer<i64>> bounds = find_bounds(call_.frame, layout, rows);
  const auto most_moved = static_cast<i64>(std::min<std::size_t>(workspace_.thread_bytes / moved_row_bytes, 1 << 28));
  for (std::size_t at = 0; at < rows.count;) {
    workspace_.check_stop();
    const i64 length = bounds.back()[at] - bounds.front()[at];
    const i64 reach = std::min(std::max(4 * length, block_rows), most_moved);
    const std::size_t stop = *std::ranges::partition_point(std::views::iota(at, rows.count), [&](std::size_t i) {
      i64 moved = 0;
      for (const Buffer<i64>& bound : bounds) moved += bound[i] - bound[at];
      return moved <= reach;
    });
    std::vector<Frames> sides;
    for (std::size_t i = 0; i < bounds.size(); i += 2) sides.push_back({&bounds[i][at], &bounds[i + 1][at]});
    QuantileStep(call_, values_, sides, stop - at).append_to(results, workspace_);
    at = stop;
  }
}

}  // namespace graphynx
