#include "operators/aggregate/group_results.hpp"

#include <fmt/format.h>

#include "base/errors.hpp"
#include "base/strings.hpp"
#include "columns/value_text.hpp"
#include "columns/vector_builder.hpp"
#include "graph/aggregate_catalog.hpp"
#include "operators/aggregate/split_texts.hpp"

namespace graphynx {
namespace {

void append_values(VectorBuilder& column, const DType& type, const GroupValues& values, std::size_t count) {
  type.is_variable() ? column.append_texts(values.texts, count, values.valid)
                     : column.append_words(values.words, count, values.valid);
}

// `joined` is room for the texts that are in two words.
void read_key(const GroupLayout& layout, u32 word, const DType& type, std::span<const u64* const> entries,
              const u8* bytes, u64* joined, GroupValues& values) {
  if (type.is_variable()) {
    for (std::size_t i = 0; const u64* const entry : entries) {
      const GxText within = layout.splits_texts
                                ? join_text(entry[layout.first_head() + word], entry[word], joined + 2 * i)
                                : gx_text(reinterpret_cast<const u8*>(entry + word), entry[word] >> 56);
      values.texts[i++] = gx_key_is_hashed(entry[word]) ? gx_text_at(bytes, entry[layout.shape.words + word]) : within;
    }
  } else {
    for (std::size_t i = 0; const u64* const entry : entries) values.words[i++] = entry[word];
    values.narrow_floats(type, entries.size());
  }
  const std::size_t null_word = layout.key_order.size() + word / 64;
  if (null_word >= layout.first_head()) return void(std::fill_n(values.valid, entries.size(), 1));
  for (std::size_t i = 0; const u64* const entry : entries) values.valid[i++] = (~entry[null_word] >> (word % 64)) & 1;
}

}  // namespace

void SumOverflow::raise() const { throw DataError(message, "cast the values to f64 before summing them"); }

GroupResults tabulate_groups(const AggregateSetup& setup, const PartialGroups& groups, std::span<const u32> order) {
  const GroupLayout& layout = setup.layout;
  const Aggregate& aggregate = setup.aggregate();
  const std::size_t keys = aggregate.keys.size();
  const auto info_of = [&](std::size_t column) -> const ColumnInfo& {
    return setup.graph
        .columns[column < keys ? aggregate.keys[column].column : aggregate.measures[column - keys].column];
  };
  std::vector<VectorBuilder> columns;
  columns.reserve(keys + aggregate.measures.size());
  while (columns.size() < keys + aggregate.measures.size())
    columns.emplace_back(info_of(columns.size()).type.dtype, 1, order.size());

  // The group's position, the column and the row.
  std::optional<std::tuple<u64, std::size_t, std::size_t>> overflow;
  GroupValues values;
  u64 joined[2 * GroupValues::most_groups + text_padding / sizeof(u64)];
  for (std::size_t first = 0; first < order.size(); first += GroupValues::most_groups) {
    const std::size_t count = std::min(GroupValues::most_groups, order.size() - first);
    const u64* entries[GroupValues::most_groups];
    for (std::size_t i = 0, stride = layout.stride(); i < count; ++i)
      entries[i] = &groups.entries[order[first + i] * stride];
    for (u32 word = 0; word < keys; ++word) {
      const DType& type = info_of(layout.key_order[word]).type.dtype;
      read_key(layout, word, type, {entries, count}, groups.bytes, joined, values);
      append_values(columns[layout.key_order[word]], type, values, count);
    }
    for (std::size_t column = keys; const Aggregate::Measure& measure : aggregate.measures) {
      const GroupStates states{
          measure.reduction, measure.value->type, {entries, count}, layout.key_words(), layout.measures[column - keys],
          groups.bytes};
      folding_of(measure.reduction).finish(states, values);
      for (const std::size_t i : std::exchange(values.overflows, {})) {
        const std::tuple found(layout.first_position(entries[i]), column, first + i);
        overflow = std::min(overflow.value_or(found), found);
      }
      append_values(columns[column], info_of(column).type.dtype, values, count);
      ++column;
    }
  }

  GroupResults results{{{}, order.size()}, {}};
  results.rows.columns.reserve(columns.size() + 1);
  for (VectorBuilder& column : columns) results.rows.columns.push_back(column.finish());
  if (!overflow) return results;
  const auto [position, column, row] = *overflow;
  const std::string group = describe_group(setup.graph, aggregate, to_table(results.rows.slice(row, 1)), 0);
  results.overflow = {position, fmt::format("{}: {} does not fit {} in {}", setup.node.label.describe(),
                                            info_of(column).name, info_of(column).type.to_string(), group)};
  return results;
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
