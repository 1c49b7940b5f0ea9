#include "models/onnx/input_uses.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <unordered_map>

#include "base/errors.hpp"
#include "base/strings.hpp"

namespace graphynx::onnx {
namespace {

using Element = LoadedModel::Element;

// A wider input is no table of features.
constexpr i64 most_elements = 1 << 16;
// A small file can describe a graph whose values have any number of columns in all.
constexpr std::size_t most_columns_followed = std::size_t{1} << 26;

// Where one column of a value comes from.
struct Origin {
  // Null for a column that no longer matters, such as a one-hot's.
  Element* element = nullptr;
  bool may_be_nan = false;
  // It is the element's own value, unless that was missing.
  bool is_unchanged = false;
  bool is_cut_to_integer = false;

  auto operator<=>(const Origin&) const = default;
};

struct Lineage {
  std::vector<Origin> origins = {};
  // There is one for each column, in order. Otherwise any of them may have gone into any column.
  bool is_by_column = false;
};

Lineage mixture_of(std::span<const Lineage* const> parts) {
  std::set<Origin> all;
  for (const Lineage* part : parts) {
    for (const Origin& origin : part->origins) {
      if (origin.may_be_nan) all.insert({origin.element, true});
    }
  }
  return {{all.begin(), all.end()}};
}

Lineage with_each(Lineage lineage, bool Origin::* flag, bool value) {
  for (Origin& origin : lineage.origins) origin.*flag = value;
  return lineage;
}

// skl2onnx sends NaN one way at every split of scikit-learn's trees, whatever they have learned. Its converters for
// XGBoost, which splits by `<`, and for LightGBM do record the way.
bool has_lost_missing_values(const Node& trees) {
  return std::ranges::count(trees.list<i64>("nodes_missing_value_tracks_true"), 1) == 0 &&
         std::ranges::count(trees.list<std::string>("nodes_modes"), "BRANCH_LT") == 0 &&
         to_lower(trees.name).find("gbm") == std::string::npos;
}

Categories categories_of(const Node& encoder) {
  Categories categories;
  for (const std::string prefix : {"cats_", "keys_"}) {
    for (const std::string& text : encoder.list<std::string>(prefix + "strings")) categories.push_back({text});
    for (const i64 number : encoder.list<i64>(prefix + "int64s"))
      categories.push_back({std::to_string(number), Category::Kind::number});
    for (const f32 number : encoder.list<f32>(prefix + "floats")) {
      if (!std::isnan(number)) categories.push_back({fmt::format("{}", number), Category::Kind::number});
    }
  }
  return categories;
}

class InputUses {
 public:
  InputUses(const Model& model, std::span<LoadedModel::Input> inputs)
      : model_(model), is_from_scikit_learn_(model.producer == "skl2onnx") {
    for (const Literal& initializer : model.initializers) constants_[initializer.name] = &initializer;
    for (const Node& node : model.nodes) {
      add_nan_test(node);
      if (node.op == "Cast" && !node.inputs.empty() && node.get<i64>("to", 0) == number_of(DType::boolean))
        conditions_.insert(node.inputs[0]);
    }
    for (LoadedModel::Input& input : inputs) start(input);
  }

  void run() {
    for (const Node& node : model_.nodes) {
      std::vector<const Lineage*> traced;
      for (const std::string& name : node.inputs) {
        if (lineages_.contains(name)) traced.push_back(&lineages_.at(name));
      }
      if (traced.empty()) continue;
      const Lineage result = follow(node, traced);
      for (const std::string& name : node.outputs) {
        spend(result.origins.size());
        if (!name.empty()) lineages_[name] = result;
      }
    }
  }

 private:
  void spend(std::size_t columns) {
    followed_ += columns;
    if (followed_ > most_columns_followed)
      throw PipelineError("its graph copies its features too often to follow them", "export it with fewer steps");
  }

  void add_nan_test(const Node& node) {
    if (node.inputs.empty() || node.outputs.empty()) return;
    if (node.op == "IsNaN") nan_branches_[node.outputs[0]] = 1;
    if (!node.is_any_of({"Not", "Or", "Cast", "Identity", "Reshape", "Flatten"})) return;
    for (const std::string& name : node.inputs) {
      if (!nan_branches_.contains(name)) continue;
      const std::size_t branch = nan_branches_.at(name);
      nan_branches_[node.outputs[0]] = node.op == "Not" ? 3 - branch : branch;
    }
  }

  void start(LoadedModel::Input& input) {
    const std::vector<Dim> dims = input.shape.value_or(Shape()).dims();
    const bool is_table = dims.size() == 2 && dims[1].is_fixed() && dims[1].size() <= most_elements;
    input.elements.resize(is_table ? dims[1].size() : 1);
    spend(4 * input.elements.size());
    Lineage& lineage = lineages_[input.name] = {.is_by_column = is_table || dims.size() == 1};
    for (Element& element : input.elements)
      lineage.origins.push_back({&element, input.dtype && input.dtype->is_float(), lineage.is_by_column});
  }

  // Of its second input. Empty unless that is a constant.
  std::vector<i64> integers_of(const Node& node) const {
    const auto found = node.inputs.size() == 2 ? constants_.find(node.inputs[1]) : constants_.end();
    if (found == constants_.end() || !found->second->value || !found->second->value->dtype().is_integer()) return {};
    const Tensor wide = found->second->value->to(DType::i64);
    return {wide.values<i64>().begin(), wide.values<i64>().end()};
  }

  static bool is_across_columns(const Node& node) {
    const i64 axis = node.get<i64>("axis", 0);
    return axis == 1 || axis == -1;
  }

  std::optional<Lineage> picked(const Node& node, const Lineage& from) const {
    const std::vector<i64> places = integers_of(node);
    const auto is_there = [&](i64 place) { return place >= 0 && place < std::ssize(from.origins); };
    if (places.empty() || !std::ranges::all_of(places, is_there)) return {};
    Lineage result{.is_by_column = true};
    for (const i64 place : places) result.origins.push_back(from.origins[place]);
    return result;
  }

  static std::optional<Lineage> joined(std::span<const Lineage* const> parts) {
    Lineage result{.is_by_column = true};
    for (const Lineage* part : parts) {
      if (!part->is_by_column || std::ssize(result.origins) > most_elements) return {};
      result.origins.insert(result.origins.end(), part->origins.begin(), part->origins.end());
    }
    return result;
  }

  // Empty if the node mixes its columns, or is not known.
  std::optional<Lineage> moved(const Node& node, std::span<const Lineage* const> traced) const {
    if (node.op == "Concat")
      return is_across_columns(node) && traced.size() == node.inputs.size() ? joined(traced) : std::nullopt;
    const Lineage& first = *traced[0];
    if (traced.size() != 1 || !first.is_by_column) return {};
    if (node.is_any_of({"Identity", "Flatten"})) return first;
    if (node.op == "Cast") {
      const std::optional<DType> type = dtype_numbered(node.get<i64>("to", 0));
      if (type && type->is_integer()) return with_each(first, &Origin::is_cut_to_integer, true);
      return type && type->is_float() ? first : with_each(first, &Origin::is_unchanged, false);
    }
    if (node.is_any_of({"Reshape", "Squeeze", "Unsqueeze"})) {
      const bool keeps_columns =
          first.origins.size() == 1 || integers_of(node) == std::vector<i64>{-1, std::ssize(first.origins)};
      return keeps_columns ? std::optional(first) : std::nullopt;
    }
    if (node.op == "ai.onnx.ml.ArrayFeatureExtractor" || (node.op == "Gather" && is_across_columns(node)))
      return picked(node, first);
    if (node.is_any_of({"ai.onnx.ml.Scaler", "Add", "Sub", "Mul", "Div", "Clip"}))
      return with_each(first, &Origin::is_unchanged, false);
    return {};
  }

  Lineage encoded(const Node& node, const Lineage& from) {
    const Categories categories = categories_of(node);
    // An imputer of text is an encoder too, which only tells whether a value is the missing one.
    const bool is_test = !node.outputs.empty() && conditions_.contains(node.outputs[0]);
    for (const Origin& origin : from.origins) {
      if (!origin.is_unchanged || is_test) continue;
      spend(categories.size());
      origin.element->categories.insert(origin.element->categories.end(), categories.begin(), categories.end());
      origin.element->is_cut_to_integer = origin.element->is_cut_to_integer || origin.is_cut_to_integer;
    }
    const i64 width = std::ssize(from.origins) * (node.op.ends_with("OneHotEncoder") ? std::ssize(categories) : 1);
    return from.is_by_column && width <= most_elements ? Lineage{std::vector<Origin>(width), true} : Lineage();
  }

  // In an imputer one branch is the value, and the other what fills in for it. QuantileTransformer also chooses between
  // values, but keeps NaN.
  Lineage chosen(const Node& where, std::span<const Lineage* const> traced) const {
    const auto test = where.inputs.size() == 3 ? nan_branches_.find(where.inputs[0]) : nan_branches_.end();
    const auto kept = test != nan_branches_.end() ? lineages_.find(where.inputs[test->second]) : lineages_.end();
    if (test == nan_branches_.end() || (kept != lineages_.end() && kept->second.is_by_column)) {
      const Lineage mixture = mixture_of(traced);
      if (!mixture.origins.empty()) return mixture;
    }
    for (std::size_t branch = where.inputs.size(); branch-- > 1;) {
      if (lineages_.contains(where.inputs[branch]))
        return with_each(lineages_.at(where.inputs[branch]), &Origin::may_be_nan, false);
    }
    return {};
  }

  Lineage follow(const Node& node, std::span<const Lineage* const> traced) {
    const Lineage& first = *traced[0];
    if (node.is_any_of({"ai.onnx.ml.OneHotEncoder", "ai.onnx.ml.LabelEncoder"})) return encoded(node, first);
    if (node.op == "ai.onnx.ml.Imputer")
      return with_each(
          first, std::isnan(node.get<f32>("replaced_value_float", 0)) ? &Origin::may_be_nan : &Origin::is_unchanged,
          false);
    if (node.op == "Where") return chosen(node, traced);
    // KNNImputer is exported as a function for each column.
    if (node.op.ends_with("knn_imputer_column")) return {};
    if (node.is_any_of({"IsNaN", "Equal", "Shape", "Size"})) return {};

    const bool is_trees = node.op.starts_with("ai.onnx.ml.TreeEnsemble");
    const bool is_estimator = node.op.starts_with("ai.onnx.ml.Linear") || node.op.starts_with("ai.onnx.ml.SVM") ||
                              node.is_any_of({"MatMul", "Gemm"});
    if (is_from_scikit_learn_ && (is_trees ? has_lost_missing_values(node) : is_estimator && nan_branches_.empty())) {
      for (const Origin& origin : mixture_of(traced).origins) origin.element->refuses_missing = true;
    }
    if (is_trees) return {};
    std::optional<Lineage> result = moved(node, traced);
    return result ? std::move(*result) : mixture_of(traced);
  }

  const Model& model_;
  bool is_from_scikit_learn_;
  // By condition, the input of a Where that it picks for NaN.
  std::unordered_map<std::string, std::size_t> nan_branches_;
  std::size_t followed_ = 0;
  std::unordered_map<std::string, const Literal*> constants_;
  std::set<std::string> conditions_;
  std::unordered_map<std::string, Lineage> lineages_;
};

}  // namespace

void describe_input_uses(const Model& model, std::span<LoadedModel::Input> inputs) {
  const auto encodes = [](const Node& node) { return node.op.ends_with("Encoder"); };
  if (model.producer != "skl2onnx" && std::ranges::none_of(model.nodes, encodes)) return;
  InputUses(model, inputs).run();
  for (LoadedModel::Input& input : inputs) {
    bool is_any_used = false;
    for (Element& element : input.elements) {
      // Several encoders may share it.
      std::ranges::sort(element.categories);
      element.categories.erase(std::ranges::unique(element.categories).begin(), element.categories.end());
      is_any_used = is_any_used || element.refuses_missing || !element.categories.empty();
    }
    if (!is_any_used) input.elements.clear();
  }
}

}  // namespace graphynx::onnx
