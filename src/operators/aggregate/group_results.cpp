#include "operators/aggregate/group_results.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/strings.hpp"
#include "columns/decimals.hpp"
#include "columns/value_text.hpp"

namespace graphynx {
namespace {

// Wider than f64, so that the mean of huge values does not overflow on the way.
long double float_sum_of(const u64* sum) {
  const u64 flags = sum[0] >> 32;
  constexpr u64 both_infinities = GX_SAW_INFINITY | GX_SAW_MINUS_INFINITY;
  if ((flags & GX_SAW_NAN) != 0 || flags == both_infinities) return gx_nan();
  if (flags != 0) return flags == GX_SAW_INFINITY ? gx_infinity() : -gx_infinity();
  const auto top = static_cast<u32>(sum[0]);
  const auto bin = [&](u32 below_top) { return i128{static_cast<i64>(sum[1 + (top - below_top) % GX_BINS])}; };
  // Three bins always fit 128 bits. If the fourth does not, it is too small to matter except to break a tie.
  constexpr i128 base = i128{1} << GX_BIN_BITS;
  i128 total = (bin(0) * base + bin(1)) * base + bin(2);
  int exponent = GX_BIN_BITS * (static_cast<int>(top) - 3) - 1075;
  constexpr i128 large = i128{1} << 100;
  if (total < large && total > -large) {
    total = total * base + bin(3);
    exponent -= GX_BIN_BITS;
  } else {
    total = (total + (bin(3) >> GX_BIN_BITS)) | 1;
  }
  const auto rounded = static_cast<long double>(static_cast<f64>(total));
  const bool is_usual = std::abs(exponent) < 1000;
  return is_usual ? rounded * gx_bits_f64(static_cast<u64>(exponent + 1023) << 52) : std::ldexp(rounded, exponent);
}

#if defined(__x86_64__)
__extension__ using Quad = __float128;
#else
using Quad = long double;
#endif

Quad quad_sum_of(const u64* sum) {
  const auto top = static_cast<u32>(sum[0]);
  Quad total = 0;
  for (u32 below_top = 0; below_top < GX_BINS; ++below_top)
    total = total * (1 << GX_BIN_BITS) + static_cast<Quad>(static_cast<i64>(sum[1 + (top - below_top) % GX_BINS]));
  return total * static_cast<Quad>(std::ldexp(1.0L, GX_BIN_BITS * (static_cast<int>(top) - 4) - 1075));
}

// The sum of the squared distances from the mean. The sums are so precise that their difference still is.
long double squared_distances(const u64* own, GroupLayout::Measure offsets) {
  if (own[offsets.squares] >> 32 != 0) return gx_nan();
  const Quad sum = quad_sum_of(own + offsets.value);
  const Quad squares = quad_sum_of(own + offsets.squares) + quad_sum_of(own + offsets.square_errors);
  const Quad difference = squares - sum * sum / static_cast<Quad>(own[offsets.count]);
  return difference > squares * static_cast<Quad>(0x1p-109) ? static_cast<long double>(difference) : 0;
}

i128 wide_sum_of(const u64* sum) { return static_cast<i128>(u128{sum[1]} << 64 | sum[0]); }

// Few enough that their entries stay in cache from one column to the next.
constexpr std::size_t slice_size = 128;

// Appends a row for each group.
template <class TextOf>
void append_texts(Column& column, std::span<const FinishedGroup> groups, const TextOf& text_of) {
  const std::size_t first = column.size();
  column.resize(first + groups.size());
  u64* offsets = &column.offsets[first];
  for (std::size_t i = 0; i < groups.size(); ++i) offsets[i + 1] = offsets[i] + text_of(groups[i]).n;
  column.data.resize(column.offsets.back());
  for (std::size_t i = 0; i < groups.size(); ++i)
    as_view(text_of(groups[i])).copy(column.data.data() + offsets[i], -1UL);
}

void append_words(Column& column, std::span<const u64> words) {
  column.resize(column.size() + words.size());
  store_words(column, column.size() - words.size(), 1, words.size(), words.data());
}

void append_key(Column& column, const GroupLayout& layout, u32 word, std::span<const FinishedGroup> groups) {
  if (column.dtype.is_variable()) {
    append_texts(column, groups, [&](const FinishedGroup& group) {
      return gx_text_at(group.bytes, group.entry[layout.shape.words + word]);
    });
  } else {
    u64 words[slice_size];
    const bool is_float = column.dtype.is_float();
    for (std::size_t i = 0; i < groups.size(); ++i)
      words[i] = is_float ? word_of_float(column.dtype, gx_bits_f64(groups[i].entry[word])) : groups[i].entry[word];
    append_words(column, {words, groups.size()});
  }
  const std::size_t null_word = layout.key_order.size() + word / 64;
  const std::span<u8> valid = std::span(column.valid).last(groups.size());
  for (std::size_t i = 0; i < groups.size(); ++i) valid[i] = (groups[i].entry[null_word] >> (word % 64) & 1) ^ 1;
}

void append_pick(Column& column, const GroupLayout& layout, Reduction reduction, GroupLayout::Measure offsets,
                 std::span<const FinishedGroup> groups) {
  const std::size_t key_words = layout.shape.words + layout.shape.texts;
  const std::size_t at = key_words + offsets.value;
  const auto is_valid = [&](const FinishedGroup& group) {
    return group.entry[at] != 0 && group.entry[at] == group.entry[key_words + offsets.count];
  };
  if (column.dtype.is_variable()) {
    append_texts(column, groups, [&](const FinishedGroup& group) {
      return gx_text_at(group.bytes, is_valid(group) ? group.entry[at + 1] : 0);
    });
  } else {
    u64 words[slice_size];
    for (std::size_t i = 0; i < groups.size(); ++i) {
      const u64 word = groups[i].entry[reduction == Reduction::last_position ? at : at + 1];
      words[i] = column.dtype.is_float() ? word_of_float(column.dtype, gx_bits_f64(word)) : word;
    }
    append_words(column, {words, groups.size()});
  }
  std::ranges::transform(groups, std::span(column.valid).last(groups.size()).begin(), is_valid);
}

void append_spread(Column& column, const GroupLayout& layout, Reduction reduction, GroupLayout::Measure offsets,
                   std::span<const FinishedGroup> groups) {
  for (const FinishedGroup& group : groups) {
    const u64* own = group.entry + layout.shape.words + layout.shape.texts;
    const std::optional<f64> spread = spread_of(reduction, squared_distances(own, offsets), own[offsets.count]);
    append_value(column, spread ? std::optional(Scalar{gx_f64_bits(*spread)}) : std::nullopt);
  }
}

// Returns the first group whose sum does not fit, if there is one.
std::optional<std::size_t> append_measure(Column& column, const GroupLayout& layout, const Aggregate::Measure& measure,
                                          GroupLayout::Measure offsets, std::span<const FinishedGroup> groups) {
  const std::size_t key_words = layout.shape.words + layout.shape.texts;
  const Reduction reduction = measure.reduction;
  const DType& type = measure.value->type;
  const bool is_float = type.is_float();
  std::optional<std::size_t> overflow;
  if (is_pick(reduction) || is_spread(reduction)) {
    (is_pick(reduction) ? append_pick : append_spread)(column, layout, reduction, offsets, groups);
    return {};
  }
  const auto append = [&](const auto& word_of) {
    u64 words[slice_size];
    for (std::size_t i = 0; i < groups.size(); ++i) {
      const u64* own = groups[i].entry + key_words;
      words[i] = own[offsets.count] == 0 ? 0 : word_of(own + offsets.value, own[offsets.count], i);
    }
    append_words(column, {words, groups.size()});
  };

  if (column.dtype.is_variable()) {
    append_texts(column, groups, [&](const FinishedGroup& group) {
      return gx_text_at(group.bytes, group.entry[key_words + offsets.value]);
    });
  } else if (reduction == Reduction::count) {
    append([](const u64*, u64 count, std::size_t) { return count; });
    return {};
  } else if (reduction == Reduction::minimum || reduction == Reduction::maximum) {
    append([&](const u64* rank, u64, std::size_t) {
      return word_of_rank(type, reduction == Reduction::minimum ? ~*rank : *rank);
    });
  } else if (reduction == Reduction::average) {
    append([&, unit = static_cast<long double>(power_of_ten(type.scale()))](const u64* sum, u64 count, std::size_t) {
      const long double total = is_float ? float_sum_of(sum) : static_cast<long double>(wide_sum_of(sum));
      return gx_f64_bits(static_cast<f64>(total / (unit * static_cast<long double>(count))));
    });
  } else if (is_float) {
    append([](const u64* sum, u64, std::size_t) { return gx_f64_bits(static_cast<f64>(float_sum_of(sum))); });
  } else {
    append([&, range = range_of(type)](const u64* sum, u64, std::size_t i) {
      if (!overflow && (wide_sum_of(sum) < range.min || wide_sum_of(sum) > static_cast<i128>(range.max))) overflow = i;
      return sum[0];
    });
  }
  const std::span<u8> valid = std::span(column.valid).last(groups.size());
  for (std::size_t i = 0; i < groups.size(); ++i) valid[i] = groups[i].entry[key_words + offsets.count] != 0;
  return overflow;
}

void reserve(Table& table, std::size_t rows) {
  for (Column& column : table.columns) {
    column.valid.reserve(rows);
    column.data.reserve(rows * (column.dtype.is_variable() ? sizeof(u64) : column.dtype.size()));
    column.offsets.reserve(column.dtype.is_variable() ? rows + 1 : 0);
  }
}

}  // namespace

Table tabulate_groups(const Stage& stage, std::size_t output, const GroupLayout& layout,
                      std::span<const FinishedGroup> groups) {
  const Node& node = stage.node(stage.outputs[output].node);
  const Aggregate& aggregate = *node.as<Aggregate>();
  const std::size_t keys = aggregate.keys.size();
  Table table = stage.empty_table(stage.outputs[output].columns);
  reserve(table, groups.size());
  for (; table.rows < groups.size(); table.rows = std::min(table.rows + slice_size, groups.size())) {
    const auto slice = groups.subspan(table.rows, std::min(slice_size, groups.size() - table.rows));
    for (const FinishedGroup& group : slice) {
      for (std::size_t word = 0; word < layout.stride() + 7; word += 8) __builtin_prefetch(group.entry + word);
    }
    for (u32 i = 0; i < keys; ++i) append_key(table.columns[layout.key_order[i]], layout, i, slice);
    // The group, then the measure.
    std::optional<std::pair<std::size_t, std::size_t>> overflow;
    for (std::size_t i = 0; i < aggregate.measures.size(); ++i) {
      const auto group =
          append_measure(table.columns[keys + i], layout, aggregate.measures[i], layout.measures[i], slice);
      if (group && (!overflow || *group < overflow->first)) overflow = {*group, i};
    }
    if (!overflow) continue;
    const ColumnInfo& sum = stage.graph->columns[aggregate.measures[overflow->second].column];
    throw DataError(fmt::format("{}: {} does not fit {} in {}", node.label.describe(), sum.name, sum.type.to_string(),
                                describe_group(*stage.graph, aggregate, table, table.rows + overflow->first)),
                    "cast the values to f64 before summing them");
  }
  return table;
}

std::string describe_group(const TypedGraph& graph, const Aggregate& aggregate, const Table& groups, std::size_t row) {
  std::vector<std::string> keys;
  keys.reserve(aggregate.keys.size());
  for (std::size_t i = 0; i < aggregate.keys.size(); ++i) {
    keys.push_back(graph.columns[aggregate.keys[i].column].name + " = " + describe(groups.columns[i], row));
  }
  return keys.empty() ? "the group of all rows" : "the group " + join(keys, ", ");
}

}  // namespace graphynx
