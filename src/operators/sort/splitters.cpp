#include "operators/sort/splitters.hpp"

#include <numeric>

#include "base/large_vector.hpp"
#include "columns/vector_builder.hpp"
#include "operators/partitioning.hpp"
#include "operators/sort/packed_sort.hpp"

namespace graphynx {
namespace {

constexpr std::size_t search_block = 512;

}  // namespace

Splitters::Splitters(Chunk sample, std::span<const SortKey> keys, std::size_t ranges)
    : sample_(std::move(sample)), keys_(keys), sample_rows_per_range_(std::max<std::size_t>(sample_.rows / ranges, 1)) {
  open_range(false);
  add_node(packed_sort(sample_, in_turn(keys)).view(), {});
}

Splitters::Target Splitters::open_range(bool has_one_key) {
  has_one_key_.push_back(has_one_key);
  rows_in_last_range_ = 0;
  return last_range();
}

// The rows are in order, and equal in the words before `place`.
Splitters::Target Splitters::add_node(std::span<u32> rows, WordPlace place) {
  const SortKey& key = keys_[place.key];
  const Vector& column = sample_.columns[place.key];
  const auto null_count = std::ranges::count_if(rows, [&](u32 row) { return !column.is_valid(row); });
  const std::span<u32> nulls = key.nulls_first ? rows.first(null_count) : rows.last(null_count);
  const std::span<u32> values = key.nulls_first ? rows.subspan(null_count) : rows.first(rows.size() - null_count);

  Node node{place};
  if (column.dtype.is_variable() && !values.empty()) {
    const u32 ends[] = {values.front(), values.back()};
    const std::size_t end = end_of_common_prefix(column, RowSet(ends), place.offset);
    node.prefix = gx_text(column.text(values[0]).p + place.offset, static_cast<u32>(end - place.offset));
  }
  const WordPlace word_place{place.key, place.offset + node.prefix.n};
  std::vector<u64> words(values.size());
  load_sort_words(column, key, word_place.offset, RowSet(values), words.data());

  if (key.nulls_first) node.for_null = add_equal_rows(node, nulls, {place.key + 1});
  node.targets.push_back(last_range());
  for (std::size_t first = 0, end = 0; first < values.size(); first = end) {
    const u64 word = words[first];
    while (end < values.size() && words[end] == word) ++end;
    node.add_bound(word, add_equal_rows(node, values.subspan(first, end - first),
                                        word_place.next(text_goes_on(column, key, word))));
    if (word != ~u64{0}) node.add_bound(word + 1, last_range());
  }
  if (!key.nulls_first) node.for_null = add_equal_rows(node, nulls, {place.key + 1});
  node.index_bounds();
  nodes_.push_back(std::move(node));
  return static_cast<Target>(nodes_.size() - 1);
}

Splitters::Target Splitters::add_equal_rows(Node& node, std::span<u32> rows, WordPlace next) {
  if (rows.size() < 2 * sample_rows_per_range_) {
    if (!rows.empty() && rows_in_last_range_ != 0 && rows_in_last_range_ + rows.size() > sample_rows_per_range_)
      open_range(false);
    rows_in_last_range_ += rows.size();
    return last_range();
  }
  if (next.key == keys_.size()) {
    const Target range = open_range(true);
    open_range(false);
    return range;
  }
  node.children.push_back(add_node(rows, next));
  return first_node + static_cast<Target>(node.children.size() - 1);
}

void Splitters::Node::add_bound(u64 word, Target target) {
  if (!bounds.empty() && bounds.back() == word) {
    bounds.pop_back();
    targets.pop_back();
  }
  if (target == targets.back()) return;
  bounds.push_back(word);
  targets.push_back(target);
}

void Splitters::Node::index_bounds() {
  if (bounds.empty()) bounds.push_back(~u64{0});
  span = bounds.back() - bounds[0];
  const auto cell_bits = static_cast<unsigned>(std::bit_width(bounds.size())) + 3;
  shift = std::max<unsigned>(std::bit_width(span), cell_bits) - cell_bits;
  starts.resize((span >> shift) + 1);
  for (const u64 bound : bounds) ++starts[(bound - bounds[0]) >> shift];
  halvings = std::bit_width(std::ranges::max(starts));
  std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), u16{0});
  // The search may look past the last bound.
  bounds.resize(bounds.size() + (std::size_t{1} << halvings), ~u64{0});
  targets.resize(bounds.size() + 1, targets.back());
}

// Each step is taken for all the words in turn, and has no branch, so the steps of many words overlap.
void Splitters::Node::search(std::span<const u64> words, Target* __restrict found) const {
  const u64* const sorted = bounds.data();
  const u64 least = sorted[0];
  for (std::size_t i = 0; i < words.size(); ++i) {
    const u64 distance = in_register(std::max(words[i], least)) - least;
    found[i] = in_register(starts[std::min(distance, span) >> shift]);
  }
  for (u32 step = 1U << halvings >> 1; step != 0; step /= 2) {
    const u64* const probes = sorted + step - 1;
#pragma GCC unroll 4
    for (std::size_t i = 0; i < words.size(); ++i)
      found[i] = in_register(found[i] + (step & (0U - static_cast<u32>(probes[found[i]] <= words[i]))));
  }
  for (std::size_t i = 0; i < words.size(); ++i) found[i] = in_register(targets[found[i]]);
}

void Splitters::load_words(const Node& node, const Vector& column, RowSet rows, u64* words) const {
  const SortKey& key = keys_[node.place.key];
  if (node.prefix.n == 0) return void(load_sort_words(column, key, node.place.offset, rows, words));
  const auto offset = static_cast<u32>(node.place.offset);
  for_each_text(column, rows, [prefix = node.prefix, offset, flip = flip_of(key), words](std::size_t i, GxText text) {
    const int order = compare_texts(gx_text(text.p + offset, std::min(text.n - offset, prefix.n)), prefix);
    words[i] = (order == 0 ? text_word(text, offset + prefix.n) : order < 0 ? 0 : ~u64{0}) ^ flip;
  });
}

void Splitters::find_ranges(const Chunk& rows, u16* ranges) const {
  struct Visit {
    const Node* node;
    RowSet rows;
  };
  // The rows that go on to a node's children, grouped by child.
  std::vector<Buffer<u32>> lists;
  LargeVector<u32> onward_rows;
  LargeVector<u16> onward_children;
  for (std::vector<Visit> visits{{&nodes_.back(), {0, rows.rows}}}; !visits.empty();) {
    const auto [node, visiting] = visits.back();
    visits.pop_back();
    const Vector& column = rows.columns[keys_[node->place.key].column];
    u32* const onward = onward_rows.extend_for_overwrite(node->children.empty() ? 0 : visiting.count);
    u16* const children = onward_children.extend_for_overwrite(onward_rows.size());
    std::size_t onward_count = 0;
    for (std::size_t first = 0; first < visiting.count; first += search_block) {
      const RowSet block = visiting.slice(first, std::min(search_block, visiting.count - first));
      u64 words[search_block];
      Target found[search_block];
      load_words(*node, column, block, words);
      node->search({words, block.count}, found);
      for (std::size_t i = 0; column.valid != nullptr && i < block.count; ++i)
        found[i] ^= (found[i] ^ node->for_null) & (column.valid[block[i]] - 1U);
      for (std::size_t i = 0; i < block.count; ++i) ranges[block[i]] = static_cast<u16>(found[i]);
      for (std::size_t i = 0; !node->children.empty() && i < block.count; ++i) {
        onward[onward_count] = block[i];
        children[onward_count] = static_cast<u16>(found[i]);
        onward_count += found[i] / first_node;
      }
    }
    onward_rows.clear();
    onward_children.clear();
    if (onward_count == 0) continue;
    Grouping by_child({children, onward_count}, node->children.size());
    for (u32& place : by_child.order.view()) place = in_register(onward[place]);
    const u32* const listed = lists.emplace_back(std::move(by_child.order)).data();
    for (std::size_t child = 0; child < node->children.size(); ++child) {
      const std::span<const u32> some(listed + by_child.starts[child], listed + by_child.starts[child + 1]);
      if (!some.empty()) visits.push_back({&nodes_[node->children[child]], RowSet(some)});
    }
  }
}

}  // namespace graphynx
