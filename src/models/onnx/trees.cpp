#include "models/onnx/trees.hpp"

#include <algorithm>
#include <cmath>

#include "base/errors.hpp"
#include "models/ops/forest.hpp"

namespace graphynx::onnx {
namespace {

using Integers = std::vector<i64>;

enum class Mode : u8 { at_most, less, at_least, greater, equal, unequal, member, leaf };

void require_sound(bool holds) {
  if (!holds) throw PipelineError("its lists of nodes and leaves do not fit together");
}

std::vector<f64> numbers_of(Call& call, const std::string& floats, const std::string& tensor) {
  if (const auto* literal = call.attribute<Literal>(tensor)) {
    const Tensor wide = literal->tensor().to(DType::f64);
    return {wide.values<f64>().begin(), wide.values<f64>().end()};
  }
  const auto narrow = call.get<std::vector<f32>>(floats);
  return {narrow.begin(), narrow.end()};
}

Tree::Node split_of(Mode mode, i64 feature, std::span<const f64> values, bool missing_is_true, u32 if_true,
                    u32 if_false) {
  require_sound(feature >= 0 && feature < INT32_MAX && mode < Mode::leaf);
  const bool true_is_left = mode == Mode::at_most || mode == Mode::less || mode == Mode::equal || mode == Mode::member;
  Tree::Node node{.feature = static_cast<u32>(feature),
                  // NaN is unequal to everything.
                  .missing_goes_left = (missing_is_true || mode == Mode::unequal) == true_is_left,
                  .left = true_is_left ? if_true : if_false,
                  .right = true_is_left ? if_false : if_true};
  if (mode >= Mode::equal) {
    node.ranges.emplace();
    for (const f64 value : values) node.ranges->emplace_back(value, value);
  } else {
    node.threshold = mode == Mode::less || mode == Mode::at_least ? threshold_below(values[0]) : values[0];
  }
  return node;
}

Value sum_trees(const Value& x, const std::vector<Tree>& trees, std::span<const f64> base) {
  const Value rows = x.shape().rank() == 1 ? nn::unsqueeze(x, {0}) : x;
  return nn::trees(x.dtype().is_float() ? rows : nn::cast(rows, DType::f64),
                   std::make_shared<Forest>(trees, base, DType::f64));
}

using Weights = std::map<u32, std::vector<std::pair<i64, f64>>>;

// Each leaf gets a value for every output from the tree's first to its last.
void fill_leaves(Tree& tree, const std::vector<u32>& leaves, Weights& weights, f64 factor) {
  i64 first = INT32_MAX;
  i64 last = 0;
  for (const auto& [leaf, own] : weights) {
    for (const auto& [output, weight] : own)
      std::tie(first, last) = std::pair(std::min(first, output), std::max(last, output));
  }
  tree.first_output = static_cast<u32>(first = std::min(first, last));
  for (const u32 leaf : leaves) {
    tree.nodes[leaf].values.resize(last + 1 - first);
    for (const auto& [output, weight] : weights[leaf]) tree.nodes[leaf].values[output - first] += factor * weight;
  }
}

void require_few(i64 outputs) {
  if (outputs < 1 || outputs > 1 << 16) throw PipelineError("it has no outputs, or too many");
}

}  // namespace

TreeScores score_trees(Call& call, const std::string& prefix, i64 outputs) {
  require_few(outputs);
  for (const char* name : {"nodes_hitrates", "nodes_hitrates_as_tensor"}) call.ignore(name);
  const auto tree_ids = call.get<Integers>("nodes_treeids");
  const auto node_ids = call.get<Integers>("nodes_nodeids");
  const auto features = call.get<Integers>("nodes_featureids");
  const auto if_true = call.get<Integers>("nodes_truenodeids");
  const auto if_false = call.get<Integers>("nodes_falsenodeids");
  const auto modes = call.get<std::vector<std::string>>("nodes_modes");
  const std::vector<f64> thresholds = numbers_of(call, "nodes_values", "nodes_values_as_tensor");
  const std::size_t count = tree_ids.size();
  Integers missing = call.get<Integers>("nodes_missing_value_tracks_true");
  missing.resize(count);
  for (const std::size_t size :
       {node_ids.size(), features.size(), if_true.size(), if_false.size(), modes.size(), thresholds.size()})
    require_sound(size == count);

  struct Listed {
    std::unordered_map<i64, u32> places;
    Tree tree;
    std::vector<u32> leaves;
    Weights weights;

    u32 place_of(i64 node) const {
      require_sound(places.contains(node));
      return places.at(node);
    }
  };
  std::map<i64, Listed> listed;
  for (std::size_t i = 0; i < count; ++i) {
    Listed& own = listed[tree_ids[i]];
    require_sound(own.places.emplace(node_ids[i], own.places.size()).second);
  }
  constexpr std::string_view names[] = {"BRANCH_LEQ", "BRANCH_LT",  "BRANCH_GTE", "BRANCH_GT",
                                        "BRANCH_EQ",  "BRANCH_NEQ", "",           "LEAF"};
  for (std::size_t i = 0; i < count; ++i) {
    Listed& own = listed[tree_ids[i]];
    const auto mode = static_cast<Mode>(std::ranges::find(names, modes[i]) - names);
    if (mode == Mode::leaf) own.leaves.push_back(own.place_of(node_ids[i]));
    own.tree.nodes.push_back(mode == Mode::leaf ? Tree::Node{}
                                                : split_of(mode, features[i], {&thresholds[i], 1}, missing[i] != 0,
                                                           own.place_of(if_true[i]), own.place_of(if_false[i])));
  }

  const auto leaf_trees = call.get<Integers>(prefix + "_treeids");
  const auto leaf_nodes = call.get<Integers>(prefix + "_nodeids");
  const auto leaf_outputs = call.get<Integers>(prefix + "_ids");
  const std::vector<f64> weights = numbers_of(call, prefix + "_weights", prefix + "_weights_as_tensor");
  for (const std::size_t size : {leaf_trees.size(), leaf_nodes.size(), leaf_outputs.size()})
    require_sound(size == weights.size());
  const bool has_one_column = prefix == "class" && outputs == 2 &&
                              std::ranges::adjacent_find(leaf_outputs, std::not_equal_to()) == leaf_outputs.end();
  for (std::size_t i = 0; i < weights.size(); ++i) {
    require_sound(listed.contains(leaf_trees[i]) && leaf_outputs[i] >= 0 && leaf_outputs[i] < outputs);
    Listed& own = listed[leaf_trees[i]];
    own.weights[own.place_of(leaf_nodes[i])].emplace_back(has_one_column ? 0 : leaf_outputs[i], weights[i]);
  }

  const bool averages = prefix == "target" && call.choice("aggregate_function", {"SUM", "AVERAGE"}) == 1;
  std::vector<Tree> trees;
  for (auto& [id, own] : listed) {
    fill_leaves(own.tree, own.leaves, own.weights, averages ? 1 / static_cast<f64>(listed.size()) : 1);
    trees.push_back(std::move(own.tree));
  }
  std::vector<f64> base = numbers_of(call, "base_values", "base_values_as_tensor");
  if (has_one_column && base.size() == 2) base.erase(base.begin());
  const std::size_t columns = has_one_column ? 1 : outputs;
  if (!base.empty() && base.size() != columns) Call::refuse("base_values");
  base.resize(columns);
  return {sum_trees(call.input(0), trees, base), has_one_column,
          std::ranges::any_of(weights, [](f64 each) { return each < 0; })};
}

Value score_ensemble(Call& call) {
  call.ignore("nodes_hitrates");
  const i64 outputs = call.integer("n_targets", 1);
  require_few(outputs);
  const auto features = call.get<Integers>("nodes_featureids");
  const std::vector<f64> splits = numbers_of(call, "", "nodes_splits");
  const std::vector<f64> modes = numbers_of(call, "", "nodes_modes");
  const std::vector<f64> members = numbers_of(call, "", "membership_values");
  const std::array children{call.get<Integers>("nodes_truenodeids"), call.get<Integers>("nodes_falsenodeids")};
  const std::array are_leaves{call.get<Integers>("nodes_trueleafs"), call.get<Integers>("nodes_falseleafs")};
  const auto targets = call.get<Integers>("leaf_targetids");
  const std::vector<f64> weights = numbers_of(call, "", "leaf_weights");
  const auto roots = call.get<Integers>("tree_roots");
  Integers missing = call.get<Integers>("nodes_missing_value_tracks_true");
  missing.resize(features.size());
  for (const std::size_t size : {splits.size(), modes.size(), children[0].size(), children[1].size(),
                                 are_leaves[0].size(), are_leaves[1].size()})
    require_sound(size == features.size() && targets.size() == weights.size());
  const i64 aggregate = call.integer("aggregate_function", 1);
  if (aggregate != 0 && aggregate != 1) Call::refuse("aggregate_function");

  // Each set ends with NaN.
  std::vector<std::span<const f64>> values;
  for (auto next = members.begin(); const f64 mode : modes) {
    require_sound(mode >= 0 && mode <= static_cast<f64>(Mode::member));
    values.emplace_back(&splits[values.size()], 1);
    if (mode != static_cast<f64>(Mode::member)) continue;
    values.back() = {next, std::find_if(next, members.end(), [](f64 each) { return std::isnan(each); })};
    next += std::min(std::ssize(values.back()) + 1, members.end() - next);
  }
  std::vector<Tree> trees;
  for (const i64 root : roots) {
    Tree& tree = trees.emplace_back();
    std::vector<std::pair<bool, i64>> order;
    std::map<std::pair<bool, i64>, u32> places;
    const auto place_of = [&](bool is_leaf, i64 id) {
      require_sound(id >= 0 && id < std::ssize(is_leaf ? targets : features));
      const auto [entry, is_new] = places.try_emplace({is_leaf, id}, order.size());
      if (is_new) order.push_back(entry->first);
      return entry->second;
    };
    std::vector<u32> leaves;
    Weights own;
    for (u32 at = place_of(false, root); at < order.size(); ++at) {
      const auto [is_leaf, id] = order[at];
      if (!is_leaf) {
        const u32 yes = place_of(are_leaves[0][id] != 0, children[0][id]);
        tree.nodes.push_back(split_of(static_cast<Mode>(modes[id]), features[id], values[id], missing[id] != 0, yes,
                                      place_of(are_leaves[1][id] != 0, children[1][id])));
        continue;
      }
      require_sound(targets[id] >= 0 && targets[id] < outputs);
      tree.nodes.emplace_back();
      own[leaves.emplace_back(at)] = {{targets[id], weights[id]}};
    }
    fill_leaves(tree, leaves, own, aggregate == 0 ? 1 / static_cast<f64>(roots.size()) : 1);
  }
  return sum_trees(call.input(0), trees, std::vector<f64>(outputs));
}

}  // namespace graphynx::onnx
