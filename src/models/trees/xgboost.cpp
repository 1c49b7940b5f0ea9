#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "base/errors.hpp"
#include "base/utf8.hpp"
#include "formats/document.hpp"
#include "models/ops/ops.hpp"
#include "models/trees/boosted.hpp"

namespace graphynx {
namespace {

// XGBoost writes its settings as text.
f64 setting(const Document& settings, std::string_view name, f64 fallback) {
  const std::vector<f64> numbers =
      settings.find(name) != nullptr ? numbers_in(settings.at(name).text) : std::vector<f64>();
  return numbers.empty() ? fallback : numbers[0];
}

const std::vector<f64>& list_of(const Document& tree, std::string_view name, std::size_t least_size) {
  require_sound_trees(tree.at(name).numbers.size() >= least_size);
  return tree.at(name).numbers;
}

// The categories that are listed go right. Any other value, even one that is no category, goes left.
void add_categories(const Document& given, Tree& tree) {
  const std::vector<f64>& nodes = list_of(given, "categories_nodes", 0);
  const std::vector<f64>& all = list_of(given, "categories", 0);
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    Tree::Node& node = tree.nodes[index_below(nodes[i], tree.nodes.size())];
    const u32 first = index_below(list_of(given, "categories_segments", nodes.size())[i], all.size() + 1);
    node.ranges.emplace();
    for (const f64 category : std::span(all).subspan(
             first, index_below(list_of(given, "categories_sizes", nodes.size())[i], all.size() - first + 1)))
      node.ranges->push_back(values_of_category(index_below(category, 1 << 24)));
    std::swap(node.left, node.right);
    node.missing_goes_left = !node.missing_goes_left;
  }
}

Tree tree_of(const Document& given, u32 first_output, f32 weight, std::size_t features) {
  const std::vector<f64>& left = given.at("left_children").numbers;
  const std::vector<f64>& right = list_of(given, "right_children", left.size());
  const std::vector<f64>& conditions = list_of(given, "split_conditions", left.size());
  const std::vector<f64>& indices = list_of(given, "split_indices", left.size());
  const std::vector<f64>& default_left = list_of(given, "default_left", left.size());
  const std::size_t width = index_below(setting(given.at("tree_param"), "size_leaf_vector", 1), 1 << 16);
  // Newer versions list the vectors of the leaves apart, and number them in `right_children`.
  const bool has_own_list = given.find("leaf_weights") != nullptr;

  Tree tree{std::vector<Tree::Node>(left.size()), first_output};
  for (std::size_t at = 0; at < left.size(); ++at) {
    Tree::Node& node = tree.nodes[at];
    if (left[at] >= 0) {
      node = {{},
              index_below(indices[at], features),
              threshold_below(static_cast<f32>(conditions[at])),
              {},
              default_left[at] != 0,
              index_below(left[at], left.size()),
              index_below(right[at], left.size())};
    } else if (width <= 1) {
      node.values = {static_cast<f32>(conditions[at]) * weight};
    } else {
      const std::size_t first = (has_own_list ? index_below(right[at], left.size()) : at) * width;
      const std::vector<f64>& all = list_of(given, has_own_list ? "leaf_weights" : "base_weights", first + width);
      for (const f64 value : std::span(all).subspan(first, width))
        node.values.push_back(static_cast<f32>(value) * weight);
    }
  }
  if (given.find("categories_nodes") != nullptr) add_categories(given, tree);
  return tree;
}

// Each row of [rows, n] in rising order. A value's rank is the count of those that come before it.
nn::Value sorted_in_rows(const nn::Value& values) {
  const nn::Value own = nn::unsqueeze(values, {2});
  const nn::Value other = nn::unsqueeze(values, {1});
  const nn::Value is_before =
      (other < own) | (nn::equal(other, own) & (nn::positions(other, 2) < nn::positions(own, 1)));
  const nn::Value rank = nn::sum(nn::cast(is_before, DType::i64), {2}, true);
  return nn::sum(own * nn::cast(nn::equal(rank, nn::positions(other, 2)), DType::f32), {1});
}

// The first margin is an expectile, and each other one gives the gap to the next.
void set_expectiles(BoostedTrees& model) {
  constexpr f64 least_gap = 1e-6;
  for (std::size_t i = model.base.size() - 1; i > 0; --i) {
    const f64 gap = std::max(model.base[i] - model.base[i - 1] - least_gap, least_gap);
    model.base[i] = gap + std::log(-std::expm1(-gap));
  }
  model.link = [](const nn::Value& margin) {
    const nn::Value parts = nn::unsqueeze(
        nn::concat({nn::slice(margin, 1, 0, 1), nn::softplus(nn::slice(margin, 1, 1, INT64_MAX)) + least_gap}, 1), {2});
    return nn::sum(
        parts * nn::cast(nn::positions(parts, 1) <= nn::positions(nn::unsqueeze(margin, {1}), 2), DType::f32), {1});
  };
}

// The base is stored as a prediction, and becomes a margin here. From 3.2 on, a probability is first kept off 0 and 1.
void set_objective(const std::string& name, const std::vector<f64>& version, BoostedTrees& model) {
  const auto is_among = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::count(names, name) != 0;
  };
  if (is_among({"binary:logistic", "reg:logistic"})) {
    const f32 least = version >= std::vector<f64>{3, 2} ? 1e-6F : 0;
    for (f64& base : model.base) base = -std::log(1 / std::clamp(static_cast<f32>(base), least, 1 - least) - 1);
    model.link = nn::sigmoid;
    if (name == "binary:logistic") model.task = BoostedTrees::Task::binary;
  } else if (is_among({"count:poisson", "reg:gamma", "reg:tweedie", "survival:cox", "survival:aft"})) {
    for (f64& base : model.base) base = std::log(static_cast<f32>(base));
    model.link = nn::exp;
  } else if (is_among({"multi:softprob", "multi:softmax"})) {
    model.link = [](const nn::Value& margin) { return nn::softmax(margin); };
    model.task = BoostedTrees::Task::multiclass;
  } else if (name == "binary:hinge") {
    model.link = [](const nn::Value& margin) { return nn::cast(margin > 0, DType::f32); };
    model.task = BoostedTrees::Task::decision;
  } else if (name == "reg:quantileerror" && model.base.size() > 1 && version >= std::vector<f64>{3, 4}) {
    model.link = sorted_in_rows;
  } else if (name == "reg:expectileerror" && model.base.size() > 1) {
    set_expectiles(model);
  } else if (!name.starts_with("rank:") &&
             !is_among({"reg:squarederror", "reg:linear", "reg:squaredlogerror", "reg:pseudohubererror",
                        "reg:absoluteerror", "reg:quantileerror", "reg:expectileerror", "binary:logitraw"})) {
    throw PipelineError(fmt::format("its objective {} is not supported", quote(name)));
  }
}

// Those of a data frame that it was trained on: integers, or texts end to end.
//
// Versions 3.1 to 3.3 count pandas' texts in characters, and keep only that many bytes. The offsets of other frames are
// in bytes, and the file does not say which it had.
CategoryList categories_of(const Document& stored, std::size_t feature, const std::vector<f64>& version) {
  CategoryList list{.categories = {}, .feature = feature, .is_placed = true};
  if (stored.find("offsets") == nullptr) {
    list.categories = categories_listed(stored.at("values"));
    return list;
  }
  const std::vector<f64>& values = stored.at("values").numbers;
  const std::vector<f64>& offsets = stored.at("offsets").numbers;
  for (std::size_t i = 0; i + 1 < offsets.size(); ++i) {
    std::string& text = list.categories.emplace_back().spelling;
    for (u32 at = index_below(offsets[i], values.size() + 1); at < index_below(offsets[i + 1], values.size() + 1); ++at)
      text += static_cast<char>(index_below(values[at] + 256, 512));
    const bool is_ascii = std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; });
    if (!is_ascii && (version < std::vector<f64>{3, 4} || !is_utf8(text))) list.flaw = CategoryList::Flaw::cut_short;
  }
  return list;
}

std::span<const Document> items_of(const Document* parent, std::string_view name) {
  const Document* list = parent != nullptr ? parent->find(name) : nullptr;
  return list != nullptr ? std::span(list->items) : std::span<const Document>();
}

std::vector<CategoryList> category_lists_of(const Document& learner, const Document& booster, const BoostedTrees& model,
                                            const std::vector<f64>& version) {
  std::vector<CategoryList> lists;
  const std::span<const Document> encodings = items_of(booster.find("cats"), "enc");
  for (std::size_t feature = 0; feature < encodings.size(); ++feature) {
    CategoryList own = categories_of(encodings[feature], feature, version);
    if (!own.categories.empty()) lists.push_back(std::move(own));
  }
  // A new model has no lists if it was trained on an array of codes. An old one that was saved again has none either,
  // but has a data frame's names and types, and `q` is not among those.
  const std::span<const Document> types = items_of(&learner, "feature_types");
  const bool is_from_array =
      items_of(&learner, "feature_names").empty() || std::ranges::count(types, "q", &Document::text) != 0;
  if (!lists.empty() || (version >= std::vector<f64>{3, 1} && booster.find("cats") != nullptr && is_from_array))
    return lists;

  std::set<std::size_t> categorical;
  for (std::size_t feature = 0; feature < types.size(); ++feature) {
    if (types[feature].text == "c") categorical.insert(feature);
  }
  for (const Tree& tree : model.trees) {
    for (const Tree::Node& node : tree.nodes) {
      if (node.ranges) categorical.insert(node.feature);
    }
  }
  for (const std::size_t feature : categorical)
    lists.push_back({.categories = {}, .feature = feature, .is_placed = true, .flaw = CategoryList::Flaw::not_stored});
  return lists;
}

// Before version 2, scikit-learn's interface saved its settings.
std::optional<f64> missing_value_of(const Document& learner) {
  const Document* attributes = learner.find("attributes");
  if (attributes == nullptr || attributes->find("scikit_learn") == nullptr) return {};
  const Document settings = Document::parse(attributes->at("scikit_learn").text, false);
  const Document* missing = settings.find("missing");
  if (missing == nullptr || missing->numbers.empty() || std::isnan(missing->numbers[0])) return {};
  return missing->numbers[0];
}

// A model that scikit-learn's interface saved predicts with its best iteration, and any other with all its trees.
std::size_t trees_in_use(const Document& learner, const Document& booster) {
  const std::size_t all = booster.at("trees").items.size();
  const Document* attributes = learner.find("attributes");
  if (attributes == nullptr || attributes->find("scikit_learn") == nullptr ||
      attributes->find("best_iteration") == nullptr)
    return all;
  if (booster.find("iteration_indptr") == nullptr)
    throw PipelineError("it stopped early, and is too old to say where",
                        "load it in XGBoost 2 or later, and save it again");
  const std::vector<f64>& starts = booster.at("iteration_indptr").numbers;
  return index_below(starts[index_below(setting(*attributes, "best_iteration", 0) + 1, starts.size())], all + 1);
}

}  // namespace

LoadedModel import_xgboost(std::string_view bytes) {
  const Document root =
      Document::parse(bytes, bytes.size() > 1 && std::string_view("LlIiU$#").find(bytes[1]) != std::string_view::npos);
  if (root.find("learner") == nullptr)
    throw PipelineError("this is JSON, but no model of XGBoost",
                        "save one with `save_model`; LightGBM's must be its text");
  const Document& learner = root.at("learner");
  const Document& settings = learner.at("learner_model_param");
  const Document& outer = learner.at("gradient_booster");
  if (outer.at("name").text == "gblinear")
    throw PipelineError("it is a linear booster, and has no trees", "export it as ONNX");
  const Document& booster = (outer.find("gbtree") != nullptr ? outer.at("gbtree") : outer).at("model");

  BoostedTrees model{DType::f32, index_below(setting(settings, "num_feature", 0), 1 << 24)};
  const u32 outputs =
      index_below(std::max({setting(settings, "num_class", 0), setting(settings, "num_target", 1), 1.0}), 1 << 16);
  model.base = numbers_in(settings.at("base_score").text);
  if (model.base.size() == 1) model.base.resize(outputs, f64{model.base[0]});
  require_sound_trees(model.base.size() == outputs);
  const std::vector<f64> version = root.find("version") != nullptr ? root.at("version").numbers : std::vector<f64>();
  set_objective(learner.at("objective").at("name").text, version, model);
  model.missing = missing_value_of(learner);
  const std::size_t count = trees_in_use(learner, booster);
  const Document& weights = outer.find("weight_drop") != nullptr ? outer : booster;
  for (std::size_t i = 0; i < count; ++i) {
    const f64 weight = weights.find("weight_drop") != nullptr ? list_of(weights, "weight_drop", count)[i] : 1;
    model.trees.push_back(tree_of(booster.at("trees").items[i],
                                  index_below(list_of(booster, "tree_info", count)[i], outputs),
                                  static_cast<f32>(weight), model.features));
  }

  LoadedModel loaded = model.finish();
  for (const Document& name : items_of(&learner, "feature_names"))
    loaded.feature_names.push_back(repair_utf8(name.text));
  loaded.category_lists = category_lists_of(learner, booster, model, version);
  return loaded;
}

}  // namespace graphynx
