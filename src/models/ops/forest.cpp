#include "models/ops/forest.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <ranges>

#include "base/errors.hpp"
#include "base/portable.hpp"

namespace graphynx {
namespace {

constexpr u32 deepest_top = 10;

bool is_leaf(const Tree::Node& node) { return !node.values.empty(); }

void require_sound(bool holds, const char* otherwise) {
  if (!holds) throw PipelineError(std::string("the model is damaged: ") + otherwise);
}

// Ranks have no gap at the ends, nor between the zeros, so the edge below a value is its rank less one.
u64 edge_below(f64 value) { return gx_float_rank(value) - 1; }

// The nodes that the root leads to, each before its children. Some exporters let several nodes share a child.
std::vector<u32> from_root_down(const Tree& tree) {
  require_sound(!tree.nodes.empty(), "a tree is empty");
  std::vector<u32> parents(tree.nodes.size());
  const auto visit = [&](const auto& is_ready) {
    std::vector<u32> order{0};
    for (std::size_t done = 0; done < order.size(); ++done) {
      const Tree::Node& node = tree.nodes[order[done]];
      if (is_leaf(node)) continue;
      for (const u32 child : {node.left, node.right}) {
        require_sound(child != 0 && child < parents.size(), "a split leads to no node");
        if (is_ready(child)) order.push_back(child);
      }
    }
    return order;
  };
  const std::size_t reached = visit([&](u32 child) { return parents[child]++ == 0; }).size();
  std::vector<u32> order = visit([&](u32 child) { return --parents[child] == 0; });
  require_sound(order.size() == reached, "a tree has a cycle");
  return order;
}

class Packer {
 public:
  Packer(Forest& forest, std::vector<f64>& leaves) : forest_(forest), words_(forest.words), leaves_(leaves) {}

  Forest::Record pack(const Tree& tree, const std::vector<u32>& order) {
    tree_ = &tree;
    std::vector<u32> depths(tree.nodes.size());
    u32 width = 0;
    u32 leaf_count = 0;
    // How far down the splits by threshold go, from the root.
    u32 plain_depth = 0;
    std::vector<bool> is_below_set(tree.nodes.size());
    bool has_sets = false;
    for (const u32 at : order) {
      const Tree::Node& node = tree.nodes[at];
      if (is_leaf(node)) {
        require_sound(width == 0 || width == node.values.size(), "the leaves of a tree differ in size");
        width = static_cast<u32>(node.values.size());
        ++leaf_count;
        continue;
      }
      has_sets = has_sets || node.ranges;
      if (!node.ranges && !is_below_set[at]) plain_depth = std::max(plain_depth, depths[at] + 1);
      for (const u32 child : {node.left, node.right}) {
        depths[child] = std::max(depths[child], depths[at] + 1);
        is_below_set[child] = node.ranges || is_below_set[at];
      }
    }
    require_sound(u64{tree.first_output} + width <= forest_.outputs, "a tree adds to an output that is not there");
    // A sparse tree would be mostly padding.
    const u32 depth = std::min({plain_depth, deepest_top, static_cast<u32>(std::bit_width(leaf_count)) + 3});
    const bool is_whole = !has_sets && depth == plain_depth;
    forest_.splits_per_row += std::max<u32>(depth, std::bit_width(leaf_count));

    Forest::Record record{depth, size_of(words_), 0, size_of(leaves_), tree.first_output, width};
    const std::vector<u32> ends = add_top(depth);
    if (is_whole) {
      for (const u32 end : ends) add_leaf(tree.nodes[end]);
      return record;
    }
    const std::vector<u32> references = add_nodes(order);
    record.exits = size_of(words_);
    for (const u32 end : ends) words_.push_back(references[end]);
    return record;
  }

 private:
  static u32 size_of(const auto& values) {
    if (values.size() >= Forest::is_node / 2) throw PipelineError("the trees have too many nodes");
    return static_cast<u32>(values.size());
  }

  void add_leaf(const Tree::Node& leaf) { leaves_.insert(leaves_.end(), leaf.values.begin(), leaf.values.end()); }

  u32 slot_of(const Tree::Node& node) const {
    return static_cast<u32>(std::ranges::lower_bound(forest_.features, node.feature) - forest_.features.begin());
  }

  u32 bin_of(const Tree::Node& node, u64 rank) const {
    const u64* first = forest_.edges.data() + forest_.edge_starts[slot_of(node)];
    const u64* end = forest_.edges.data() + forest_.edge_starts[slot_of(node) + 1];
    return 1 + static_cast<u32>(std::lower_bound(first, end, rank) - first);
  }

  u32 split_of(const Tree::Node& node) const {
    if (node.ranges) return 2 * slot_of(node);
    const u32 bin = std::isnan(node.threshold) ? 0 : bin_of(node, gx_float_rank(node.threshold));
    return bin << forest_.column_bits | (2 * slot_of(node) + (node.missing_goes_left ? 0 : 1));
  }

  // Returns the node at each end. What cannot go on stands at all the ends below it.
  std::vector<u32> add_top(u32 depth) {
    std::vector<u32> level{0};
    words_.push_back(0);
    for (u32 done = 0; done < depth; ++done) {
      std::vector<u32> below;
      for (const u32 at : level) {
        const Tree::Node& node = tree_->nodes[at];
        const bool stops = is_leaf(node) || node.ranges;
        words_.push_back(stops ? 0 : split_of(node));
        below.insert(below.end(), {stops ? at : node.left, stops ? at : node.right});
      }
      level = std::move(below);
    }
    return level;
  }

  u32 add_set(const Tree::Node& node) {
    std::vector<std::pair<u32, u32>> bins;
    u32 first = ~u32{0};
    u32 end = 0;
    for (const auto& [low, high] : *node.ranges) {
      if (!(low <= high)) continue;
      bins.emplace_back(bin_of(node, gx_float_rank(low)), bin_of(node, gx_float_rank(high)) + 1);
      first = std::min(first, bins.back().first);
      end = std::max(end, bins.back().second);
    }
    first = std::min(first, end);
    const u32 at = size_of(words_);
    words_.insert(words_.end(), {first, end - first, 1, node.missing_goes_left ? 0U : 1U});
    words_.resize(words_.size() + (end - first + 31) / 32, ~u32{0});
    for (const auto& [low, past] : bins) {
      for (u32 bit = low - first; bit < past - first; ++bit) words_[at + 4 + bit / 32] &= ~(u32{1} << bit % 32);
    }
    return at;
  }

  std::vector<u32> add_nodes(const std::vector<u32>& order) {
    std::vector<u32> references(tree_->nodes.size());
    u32 leaf_count = 0;
    for (const u32 at : order | std::views::reverse) {
      const Tree::Node& node = tree_->nodes[at];
      if (is_leaf(node)) {
        add_leaf(node);
        references[at] = leaf_count++;
        continue;
      }
      const u32 set = node.ranges ? add_set(node) : 0;
      references[at] = Forest::is_node | size_of(words_);
      words_.insert(words_.end(), {split_of(node), references[node.left], references[node.right], set});
    }
    return references;
  }

  Forest& forest_;
  std::vector<u32>& words_;
  std::vector<f64>& leaves_;
  const Tree* tree_ = nullptr;
};

void add_edges(const Tree::Node& node, std::vector<u64>& edges) {
  if (!node.ranges) return edges.push_back(gx_float_rank(std::isnan(node.threshold) ? 0 : node.threshold));
  for (const auto& [low, high] : *node.ranges) {
    if (low <= high) edges.insert(edges.end(), {edge_below(low), gx_float_rank(high)});
  }
}

}  // namespace

f64 threshold_below(f64 limit) { return limit == -gx_infinity() ? gx_nan() : std::nextafter(limit, -gx_infinity()); }

Forest::Forest(const std::vector<Tree>& trees, std::span<const f64> base, const DType& type)
    : tree_count(static_cast<u32>(trees.size())), outputs(static_cast<u32>(base.size())), edge_starts{0} {
  require_sound(outputs > 0, "it has no outputs");
  std::vector<std::vector<u32>> orders;
  std::map<u32, std::vector<u64>> by_feature;
  for (const Tree& tree : trees) {
    for (const u32 at : orders.emplace_back(from_root_down(tree))) {
      if (!is_leaf(tree.nodes[at])) add_edges(tree.nodes[at], by_feature[tree.nodes[at].feature]);
    }
  }
  std::size_t most_edges = 0;
  for (auto& [feature, own] : by_feature) {
    std::ranges::sort(own);
    own.erase(std::unique(own.begin(), own.end()), own.end());
    features.push_back(feature);
    edges.insert(edges.end(), own.begin(), own.end());
    edge_starts.push_back(static_cast<u32>(edges.size()));
    most_edges = std::max(most_edges, own.size());
  }
  column_bits = std::bit_width(2 * features.size());
  if (column_bits + std::bit_width(most_edges + 2) > 31)
    throw PipelineError("the trees have too many features with too many different thresholds");

  std::vector<f64> values(base.begin(), base.end());
  words.resize(trees.size() * sizeof(Record) / sizeof(u32) + 1);
  Packer packer(*this, values);
  for (std::size_t i = 0; i < trees.size(); ++i) {
    const Record record = packer.pack(trees[i], orders[i]);
    std::memcpy(&words[i * sizeof record / sizeof(u32)], &record, sizeof record);
  }
  // Vector code reads the first levels of a tree whole.
  words.resize(words.size() + 32);
  leaves = Tensor::of({std::ssize(values)}, values).to(type);
}

}  // namespace graphynx
