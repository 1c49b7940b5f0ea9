#include "operators/sort/group_quantiles.hpp"

#include <numeric>

#include "base/large_vector.hpp"
#include "operators/by_key/key_numbers.hpp"
#include "operators/sort/packed_sort.hpp"
#include "operators/sort/selection.hpp"
#include "operators/sort/sort_kernels.hpp"

// Values are selected as words that sort as they do: a number's rank, or a text's place in the order of the texts.
namespace graphynx {
namespace {

// Where the measures lie in a group of some size.
struct MeasurePlaces {
  void find(std::span<const Quantiles::Measure> measures, u64 count) {
    if (count == std::exchange(group_size, count)) return;
    by_measure.clear();
    all.clear();
    for (const Quantiles::Measure& measure : measures) {
      const QuantilePlace& place = by_measure.emplace_back(measure.reduction, measure.fraction, count);
      all.push_back(place.low);
      all.push_back(place.high);
    }
    std::ranges::sort(all);
    all.erase(std::ranges::unique(all).begin(), all.end());
  }

  u64 group_size = 0;
  std::vector<QuantilePlace> by_measure;
  // Rising, and each once.
  std::vector<u64> all;
};

// The measures of groups, as words. For text, a word is the number of a row of `texts`.
class MeasureColumns {
 public:
  MeasureColumns(const DType& type, std::size_t measures, std::size_t groups)
      : type_(type), measures_(measures), groups_(groups), words_(measures * groups) {}

  // `word_at` gives the rank or the row at a place.
  template <class WordAt>
  void set(std::size_t group, const MeasurePlaces& places, const WordAt& word_at) {
    const auto value_at = [&](u64 at) { return type_.is_variable() ? word_at(at) : word_of_rank(type_, word_at(at)); };
    for (std::size_t measure = 0; const QuantilePlace& place : places.by_measure) {
      const u64 low = value_at(place.low);
      words_[measure++ * groups_ + group] =
          place.high == place.low ? low : place.between(type_, low, value_at(place.high));
    }
  }

  void append_to(Chunk& result, const Vector& texts) const {
    for (std::size_t measure = 0; measure < measures_; ++measure) {
      const u64* const words = &words_[measure * groups_];
      VectorBuilder column(type_, 1, groups_);
      type_.is_variable() ? column.append(texts, std::vector<u32>(words, words + groups_))
                          : column.append_words(words, groups_);
      result.columns.push_back(column.finish());
    }
  }

 private:
  const DType& type_;
  std::size_t measures_;
  std::size_t groups_;
  Buffer<u64> words_;
};

// `words_of` gives a group's words, and `value_of` the rank or the row that a word stands for.
template <class WordsOf, class ValueOf>
MeasureColumns measure_groups(const DType& type, std::span<const Quantiles::Measure> measures, std::size_t groups,
                              const WordsOf& words_of, const ValueOf& value_of) {
  MeasureColumns columns(type, measures.size(), groups);
  // Small groups are many, and have few sizes.
  std::vector<MeasurePlaces> by_size(std::min<std::size_t>(std::bit_ceil(groups / 8 + 1), 256));
  for (std::size_t group = 0; group < groups; ++group) {
    const std::span<u64> words = words_of(group);
    MeasurePlaces& places = by_size[words.size() & (by_size.size() - 1)];
    places.find(measures, words.size());
    select_words(words, places.all);
    columns.set(group, places, [&](u64 at) { return value_of(words[at]); });
  }
  return columns;
}

}  // namespace

Chunk quantiles_of_groups(const Chunk& rows, std::span<const Quantiles::Measure> measures) {
  const Vector& values = rows.columns.back();
  const Chunk keys = rows.pick(0, rows.columns.size() - 1);
  const KeyNumbers groups(keys);
  const std::span<const u32> group_of(groups.of_row(), rows.rows);

  // Counted two places up, so that placing the words leaves each group's start in its own place.
  LargeVector<u32> starts(groups.count + 2);
  u32* const next = starts.data() + 1;
  for (const u32 group : group_of) ++next[group + 1];
  std::inclusive_scan(next, next + groups.count + 1, next);
  const Buffer<u64> words(rows.rows);
  Buffer<u32> text_order;
  if (values.dtype.is_variable()) {
    text_order = packed_sort({{values}, rows.rows}, leading_keys(1));
    for (std::size_t place = 0; place < rows.rows; ++place) words[next[group_of[text_order[place]]]++] = place;
  } else {
    u64 ranks[512];
    for (std::size_t first = 0; first < rows.rows; first += std::size(ranks)) {
      const std::size_t count = std::min(std::size(ranks), rows.rows - first);
      load_ranks(values, first, count, ranks);
      for (std::size_t i = 0; i < count; ++i) words[next[group_of[first + i]]++] = ranks[i];
    }
  }

  const MeasureColumns columns = measure_groups(
      values.dtype, measures, groups.count,
      [&](std::size_t group) { return words.view().subspan(starts[group], starts[group + 1] - starts[group]); },
      [&](u64 word) { return text_order.size() != 0 ? text_order[word] : word; });
  Chunk result = take(keys, groups.first_rows.view().first(groups.count));
  columns.append_to(result, values);
  return result;
}

Chunk quantiles_of_cells(const KeyCells& keys, const ValuesByCell& values, std::span<const u16> cells,
                         const DType& type, std::span<const Quantiles::Measure> measures) {
  const auto ranks_of = [&](std::size_t group) {
    turn_into_ranks(type, values.of(cells[group]), 0);
    return values.of(cells[group]);
  };
  Chunk result = keys.keys_of(cells);
  measure_groups(type, measures, cells.size(), ranks_of, std::identity()).append_to(result, Vector(type));
  return result;
}

Chunk quantiles_of_one_group(const PartitionView& values, std::span<const Quantiles::Measure> measures,
                             const Resources& resources) {
  const DType& type = values.shape().columns[0].dtype;
  MeasurePlaces places;
  places.find(measures, values.rows());
  const Vector selected = select_values(values, places.all, resources);
  MeasureColumns columns(type, measures.size(), 1);
  columns.set(0, places, [&](u64 at) {
    const u64 row = std::ranges::lower_bound(places.all, at) - places.all.begin();
    return type.is_variable() ? row : selected.values<u64>()[row];
  });
  Chunk result{{}, 1};
  columns.append_to(result, selected);
  return result;
}

}  // namespace graphynx
