#include "operators/sort/selection.hpp"

#include <hwy/contrib/sort/vqsort.h>

#include <cmath>

#include "base/threads.hpp"
#include "operators/sort/row_sorter.hpp"
#include "operators/sort/sort_kernels.hpp"

// As in Floyd and Rivest's selection, a sample gives a *bracket* of values around each place. One pass counts the
// values below each bracket and keeps the few inside it. A sample sort then cuts what was kept into ranges, and only
// the ranges that have a place are sorted. Text, very many places and a misleading sample go to the sample sort with
// all values.
namespace graphynx {
namespace {

constexpr std::size_t most_brackets = 12;
// In standard deviations. About one bracket in 2,000 misses its place.
constexpr double bracket_margin = 3.5;
// A sorting network is faster than selection up to here.
constexpr std::size_t most_sorted_words = 128;

struct Bracket {
  u64 least;
  u64 greatest;
  u64 below = 0;
  u64 inside = 0;

  // If so, its count says all, and its values are not kept.
  bool has_one_value() const { return least == greatest; }
};

void select_from(std::span<u64> words, std::span<const u64> places, u64 first) {
  if (places.empty() || words.size() < 2) return;
  const std::size_t middle = (places.size() - 1) / 2;
  const std::size_t place = places[middle] - first;
  if (words.size() == 2) {
    std::tie(words[0], words[1]) = std::pair(std::min(words[0], words[1]), std::max(words[0], words[1]));
    return;
  }
  if (words.size() <= most_sorted_words * places.size())
    return hwy::VQSort(words.data(), words.size(), hwy::SortAscending());
  if (place == 0 || place + 1 == words.size()) {
    const WordSpread spread = spread_of(words);
    std::swap(words[place], *std::ranges::find(words, place == 0 ? spread.least : spread.greatest));
  } else {
    hwy::VQSelect(words.data(), words.size(), place, hwy::SortAscending());
  }
  select_from(words.first(place), places.first(middle), first);
  select_from(words.subspan(place + 1), places.subspan(middle + 1), first + place + 1);
}

Vector ranks_of(const Vector& values) {
  VectorBuilder ranks(DType::u64, 1, values.rows);
  load_ranks(values, 0, values.rows, ranks.extend<u64>(values.rows));
  return ranks.finish();
}

std::vector<Bracket> brackets_for(const PartitionView& values, std::span<const u64> places, unsigned threads) {
  const Chunk drawn = values.sample({{0}}, std::clamp<u64>(values.rows() / 64, 1024, 1 << 15), threads);
  const Buffer<u64> sample(drawn.rows);
  load_ranks(drawn.columns[0], 0, drawn.rows, sample.data());
  hwy::VQSort(sample.data(), drawn.rows, hwy::SortAscending());
  std::vector<Bracket> brackets;
  const auto size = static_cast<double>(drawn.rows);
  for (const u64 place : places) {
    const double share = static_cast<double>(place) / static_cast<double>(values.rows());
    const double margin = bracket_margin * std::sqrt(size * share * (1 - share)) + 4;
    const double low = share * size - margin;
    const double high = share * size + margin;
    const u64 least = low < 0 ? 0 : sample[static_cast<std::size_t>(low)];
    const u64 greatest = high >= size ? ~u64{0} : sample[static_cast<std::size_t>(high)];
    if (brackets.empty() || least > brackets.back().greatest) brackets.push_back({least, greatest});
    brackets.back().greatest = std::max(brackets.back().greatest, greatest);
  }
  return brackets;
}

// Fills in the counts of the brackets, and gives the sorter the ranks inside them.
void fill_brackets(const PartitionView& values, std::span<Bracket> brackets, const Resources& resources,
                   RowSorter& sorter) {
  const std::vector<PartitionView::Run> runs = SplitSizes(resources).runs_of(values);
  std::mutex mutex;
  for_each_index(runs.size(), resources.threads, [&](std::size_t run) {
    resources.check_stop();
    constexpr std::size_t block = 256;
    BracketCounts totals[most_brackets];
    VectorBuilder kept(DType::u64, 1, runs[run].rows / 8);
    values.for_each_fragment(runs[run], [&](const Chunk& rows) {
      for (std::size_t first = 0; first < rows.rows; first += block) {
        const std::size_t count = std::min(block, rows.rows - first);
        u64 ranks[block];
        u64 inside[block + 8];
        load_ranks(rows.columns[0], first, count, ranks);
        for (std::size_t i = 0; i < brackets.size(); ++i) {
          const BracketCounts counts = copy_bracket({ranks, count}, brackets[i].least, brackets[i].greatest, inside);
          totals[i] = {totals[i].below + counts.below, totals[i].inside + counts.inside};
          if (counts.inside != 0 && !brackets[i].has_one_value())
            std::copy_n(inside, counts.inside, kept.extend<u64>(counts.inside));
        }
      }
    });
    const std::size_t rows = kept.rows();
    sorter.add({run}, {{kept.finish()}, rows});
    const std::scoped_lock lock(mutex);
    for (std::size_t i = 0; i < brackets.size(); ++i) {
      brackets[i].below += totals[i].below;
      brackets[i].inside += totals[i].inside;
    }
  });
}

Vector pick_sorted(RowSorter& sorter, std::span<const u64> places, unsigned threads) {
  sorter.combine();
  // The chunks that have places, each with its own.
  std::vector<std::pair<std::size_t, std::vector<u32>>> wanted;
  for (std::size_t chunk = 0; const u64 place : places) {
    while (chunk + 1 < sorter.most_chunks() && sorter.first_row_of(chunk + 1) <= place) ++chunk;
    if (wanted.empty() || wanted.back().first != chunk) wanted.push_back({chunk, {}});
    wanted.back().second.push_back(static_cast<u32>(place - sorter.first_row_of(chunk)));
  }
  std::vector<Chunk> picked(wanted.size());
  for_each_index(wanted.size(), threads, [&](std::size_t i) {
    const auto [rows, order] = sorter.chunk_and_order(wanted[i].first);
    for (u32& place : wanted[i].second) place = order[place];
    picked[i] = take(rows, wanted[i].second);
  });
  return concatenate(picked).columns[0];
}

std::optional<Vector> select_by_brackets(const PartitionView& values, std::span<const u64> places,
                                         const Resources& resources) {
  std::vector<Bracket> brackets = brackets_for(values, places, resources.threads);
  if (brackets.size() > most_brackets) return {};
  RowSorter sorter({{Vector(DType::u64)}}, leading_keys(1), resources);
  fill_brackets(values, brackets, resources, sorter);

  VectorBuilder result(DType::u64, 1, places.size());
  u64* const ranks = result.extend<u64>(places.size());
  // The places whose values were kept: where each is among those values, and where its rank belongs.
  std::vector<u64> kept_places;
  std::vector<u64*> slots;
  u64 kept_before = 0;
  auto bracket = brackets.begin();
  for (std::size_t i = 0; i < places.size(); ++i) {
    for (; bracket != brackets.end() && places[i] >= bracket->below + bracket->inside; ++bracket)
      kept_before += bracket->has_one_value() ? 0 : bracket->inside;
    if (bracket == brackets.end() || places[i] < bracket->below) return {};
    ranks[i] = bracket->least;
    if (bracket->has_one_value()) continue;
    kept_places.push_back(kept_before + places[i] - bracket->below);
    slots.push_back(ranks + i);
  }
  if (!slots.empty()) {
    const Vector picked = pick_sorted(sorter, kept_places, resources.threads);
    for (std::size_t i = 0; i < slots.size(); ++i) *slots[i] = picked.values<u64>()[i];
  }
  return result.finish();
}

}  // namespace

void select_words(std::span<u64> words, std::span<const u64> places) { select_from(words, places, 0); }

Vector select_values(const PartitionView& values, std::span<const u64> places, const Resources& resources) {
  const bool is_text = values.shape().columns[0].dtype.is_variable();
  if (std::optional<Vector> ranks = is_text ? std::nullopt : select_by_brackets(values, places, resources))
    return *std::move(ranks);
  RowSorter sorter(values.shape(), leading_keys(1), resources);
  const std::vector<PartitionView::Run> runs = SplitSizes(resources).runs_of(values);
  for_each_index(runs.size(), resources.threads, [&](std::size_t run) {
    resources.check_stop();
    sorter.add({run}, values.take(runs[run]));
  });
  const Vector picked = pick_sorted(sorter, places, resources.threads);
  return is_text ? picked : ranks_of(picked);
}

}  // namespace graphynx
