#include "device/group_results.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/errors.hpp"
#include "core/spelling.hpp"
#include "core/strings.hpp"
#include "core/threads.hpp"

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

i128 wide_sum_of(const u64* sum) { return static_cast<i128>(u128{sum[1]} << 64 | sum[0]); }

void fill_key(Column& column, const GroupLayout& layout, u32 word, std::span<const FinishedGroup> groups) {
  const std::size_t null_word = layout.key_order.size() + word / 64;
  std::vector<u64> words;
  std::vector<u8> valid;
  for (const FinishedGroup& group : groups) {
    valid.push_back((group.entry[null_word] >> (word % 64) & 1) ^ 1);
    if (column.dtype == DType::text) {
      column.append_text(as_view(gx_text_at(group.bytes, group.entry[layout.shape.words + word])));
    } else {
      words.push_back(column.dtype.is_float() ? word_of_float(column.dtype, gx_bits_f64(group.entry[word]))
                                              : group.entry[word]);
    }
  }
  column.resize(groups.size());
  if (!words.empty()) store_words(column, 0, 1, words.size(), words.data());
  column.valid = std::move(valid);
}

// Empty if an integer sum does not fit.
std::optional<u64> measure_word(const Aggregate::Measure& measure, const u64* state, u64 count) {
  const DType& type = measure.value->type;
  switch (measure.function->reduction) {
    case Reduction::count: return count;
    case Reduction::minimum: return word_of_rank(type, ~*state);
    case Reduction::maximum: return word_of_rank(type, *state);
    case Reduction::average: {
      const long double total = type.is_float() ? float_sum_of(state) : static_cast<long double>(wide_sum_of(state));
      return gx_f64_bits(static_cast<f64>(total / static_cast<long double>(count)));
    }
    case Reduction::sum: break;
  }
  if (type.is_float()) return gx_f64_bits(static_cast<f64>(float_sum_of(state)));
  const i128 total = wide_sum_of(state);
  return total >= range_of(type).min && total <= static_cast<i128>(range_of(type).max) ? std::optional(state[0])
                                                                                       : std::nullopt;
}

// Returns the first group whose sum does not fit, if there is one.
std::optional<std::size_t> fill_measure(Column& column, const GroupLayout& layout, const Aggregate::Measure& measure,
                                        GroupLayout::Measure offsets, std::span<const FinishedGroup> groups) {
  const bool is_text = column.dtype == DType::text;
  std::vector<u64> words(is_text ? 0 : groups.size());
  if (!is_text) column.resize(groups.size());
  for (std::size_t row = 0; row < groups.size(); ++row) {
    if (row + 8 < groups.size())
      __builtin_prefetch(groups[row + 8].entry + layout.shape.words + layout.shape.texts + offsets.value);
    const u64* own = groups[row].entry + layout.shape.words + layout.shape.texts;
    const u64 count = own[offsets.count];
    if (is_text) {
      column.append_text(as_view(gx_text_at(groups[row].bytes, own[offsets.value])), count != 0);
    } else if (count == 0 && measure.function->reduction != Reduction::count) {
      column.valid[row] = 0;
    } else if (const std::optional<u64> word = measure_word(measure, own + offsets.value, count)) {
      words[row] = *word;
    } else {
      return row;
    }
  }
  if (!is_text) store_words(column, 0, 1, words.size(), words.data());
  return {};
}

}  // namespace

Table tabulate_groups(const Stage& stage, std::size_t output, const GroupLayout& layout,
                      std::span<const FinishedGroup> groups, unsigned threads) {
  const Node& node = stage.node(stage.outputs[output].node);
  const Aggregate& aggregate = *node.as<Aggregate>();
  Table table = stage.empty_table(stage.outputs[output].columns);
  table.rows = groups.size();
  const std::size_t keys = aggregate.keys.size();
  std::vector<std::optional<std::size_t>> overflows(aggregate.measures.size());
  threads = std::min<unsigned>(threads, table.columns.size());
  on_threads(threads, [&](unsigned thread) {
    for (std::size_t i = thread; i < table.columns.size(); i += threads) {
      if (i < keys) {
        fill_key(table.columns[layout.key_order[i]], layout, static_cast<u32>(i), groups);
      } else {
        overflows[i - keys] =
            fill_measure(table.columns[i], layout, aggregate.measures[i - keys], layout.measures[i - keys], groups);
      }
    }
  });
  for (std::size_t i = 0; i < overflows.size(); ++i) {
    if (!overflows[i]) continue;
    const ColumnInfo& sum = stage.graph->columns[aggregate.measures[i].column];
    throw DataError(fmt::format("{}: {} does not fit {} in {}", node.label.describe(), sum.name, sum.type.to_string(),
                                describe_group(*stage.graph, aggregate, table, *overflows[i])),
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
