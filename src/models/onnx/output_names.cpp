#include "models/onnx/output_names.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <unordered_map>
#include <unordered_set>

#include "base/errors.hpp"

namespace graphynx::onnx {
namespace {

// In rising order of doubt. A value that is made of several is the last of their kinds.
enum class Scale : u8 {
  // Nothing shows that it is no probability.
  bounded,
  margin,
  // Of an SVM of two classes, which gives the margin first and then its negative.
  margin_first,
  // No probability, and no margin either.
  other,
};

bool is_beyond_one(f64 value) { return value < 0 || value > 1 + 1e-6; }

bool has_value_beyond_one(const Literal* literal) {
  if (literal == nullptr || !literal->value || !literal->value->dtype().is_float()) return false;
  const Tensor wide = literal->value->to(DType::f64);
  return std::ranges::any_of(wide.values<f64>(), is_beyond_one);
}

// Follows raw scores through the operations that cannot make probabilities of them.
class Scales {
 public:
  explicit Scales(const Model& model) {
    for (const Literal& initializer : model.initializers) constants_[initializer.name] = &initializer;
    for (const Node& node : model.nodes) {
      const Scale scale = scale_after(node);
      // A classifier's first output is its label.
      for (std::size_t i = node.op.ends_with("Classifier") ? 1 : 0; i < node.outputs.size(); ++i) {
        scales_[node.outputs[i]] = scale;
        if (node.op == "Greater") thresholded_.insert(node.outputs[i]);
        if (node.op == "ArgMax" || (node.op == "Equal" && is_vote(node))) votes_.insert(node.outputs[i]);
      }
    }
  }

  Scale of(const std::string& name) const { return scales_.contains(name) ? scales_.at(name) : Scale::bounded; }

 private:
  const Literal* constant(const std::string& name) const {
    return constants_.contains(name) ? constants_.at(name) : nullptr;
  }

  bool is_vote(const Node& node) const { return !node.inputs.empty() && votes_.contains(node.inputs[0]); }

  static Scale scale_of_estimator(const Node& node) {
    if (node.get<std::string>("post_transform", "NONE") != "NONE" || !node.list<f32>("prob_a").empty())
      return Scale::bounded;
    if (node.op.ends_with("SVMClassifier") && node.list<f32>("rho").size() == 1) return Scale::margin_first;
    if (!node.op.starts_with("ai.onnx.ml.TreeEnsemble")) return Scale::margin;
    // The leaves of a forest hold shares of the votes.
    const auto is_beyond = [&](const std::string& name) {
      return std::ranges::any_of(node.list<f32>(name), is_beyond_one) ||
             has_value_beyond_one(node.find<Literal>(name + "_as_tensor"));
    };
    return is_beyond("class_weights") || is_beyond("target_weights") || is_beyond("base_values") ? Scale::margin
                                                                                                 : Scale::bounded;
  }

  Scale scale_after(const Node& node) const {
    if (node.op.starts_with("ai.onnx.ml.") && (node.op.ends_with("Classifier") || node.op.ends_with("Regressor")))
      return scale_of_estimator(node);
    if (node.inputs.empty()) return Scale::bounded;
    if (node.is_any_of({"Identity", "Cast", "Reshape", "Flatten", "Squeeze", "Unsqueeze", "ai.onnx.ml.ZipMap"}))
      return of(node.inputs[0]);
    const auto in_any_order = [](Scale scale) { return scale == Scale::margin_first ? Scale::margin : scale; };
    if (node.is_any_of({"Transpose", "Slice", "Gather", "ReduceSum", "ReduceMean", "ai.onnx.ml.ArrayFeatureExtractor"}))
      return in_any_order(of(node.inputs[0]));

    Scale widest = Scale::bounded;
    for (const std::string& name : node.inputs) widest = std::max(widest, in_any_order(of(name)));
    if (node.is_any_of({"Concat", "Add", "Sub", "Mul", "Div", "Sum", "Mean", "Neg"})) return widest;
    if (node.is_any_of({"LpNormalization", "ai.onnx.ml.Normalizer"}))
      return widest == Scale::bounded ? widest : Scale::other;
    if (node.is_any_of({"Log", "LogSoftmax"})) return Scale::other;
    // Hard voting counts the classes that its estimators chose. AdaBoost turns them into constant parts of a margin.
    if (node.op == "Where" && is_vote(node) && constant(node.inputs.back()) == nullptr) return Scale::other;
    if (!node.is_any_of({"MatMul", "Gemm", "Where"})) return Scale::bounded;
    const auto is_beyond = [&](const std::string& name) { return has_value_beyond_one(constant(name)); };
    if (std::ranges::any_of(node.inputs, is_beyond)) return std::max(widest, Scale::margin);
    // A hinge loss gives the class itself.
    const bool is_decision = node.op == "Where" && node.inputs.size() == 3 && thresholded_.contains(node.inputs[0]) &&
                             constant(node.inputs[1]) != nullptr && constant(node.inputs[2]) != nullptr;
    return is_decision ? Scale::other : widest;
  }

  std::unordered_map<std::string, const Literal*> constants_;
  std::unordered_map<std::string, Scale> scales_;
  std::unordered_set<std::string> thresholded_;
  std::unordered_set<std::string> votes_;
};

// Empty if the file does not say.
std::string catboost_loss_of(const Model& model) {
  if (!model.metadata.contains("params")) return {};
  const nlohmann::json settings = nlohmann::json::parse(model.metadata.at("params"), nullptr, false);
  for (const char* path : {"/loss_function/type", "/loss_function", "/flat_params/loss_function"}) {
    const nlohmann::json::json_pointer at(path);
    if (!settings.contains(at) || !settings.at(at).is_string()) continue;
    const auto loss = settings.at(at).get<std::string>();
    return loss.substr(0, loss.find(':'));
  }
  return {};
}

bool has_output(const LoadedModel& loaded, const std::string& name) {
  return std::ranges::count(loaded.outputs, name) != 0;
}

void add_alias(LoadedModel& loaded, LoadedModel::Alias alias) {
  if (has_output(loaded, alias.output) && !has_output(loaded, alias.name)) loaded.aliases.push_back(std::move(alias));
}

void name_class_scores(const Model& model, const std::string& output, const std::string& loss, LoadedModel& loaded) {
  // CatBoost exports all that has several outputs as a classifier with a softmax.
  if (loss == "RMSEWithUncertainty" || loss.starts_with("MultiRMSE") || loss == "MultiQuantile")
    throw PipelineError(fmt::format("CatBoost exports a model with the loss {} as if it were a classifier", loss),
                        "train and export a model for each output");
  const bool has_false_softmax = loss.starts_with("Multi") && loss != "MultiClass";
  const Scale scale = has_false_softmax ? Scale::other : Scales(model).of(output);
  if (scale == Scale::bounded) return add_alias(loaded, {"probability", output, 1});

  const std::string name = scale == Scale::other ? "scores" : "margin";
  if (!has_output(loaded, name)) {
    loaded.aliases.push_back({name, output, scale == Scale::margin_first ? 0 : 1});
    loaded.better_names[output] = name;
  }
  loaded.withheld.push_back(
      {"probability",
       has_false_softmax ? fmt::format("CatBoost exports a softmax, which is wrong for the loss {}", loss)
                         : fmt::format("its output {} holds scores that are none", quote(output)),
       has_false_softmax ? "ask for `margin`, and take the sigmoid of each class"
                         : fmt::format("ask for `{}` or `label`, or export a classifier that is calibrated, and "
                                       "without `raw_scores`",
                                       name)});
}

// CatBoost exports the sum of the trees, which its `predict` raises e to for some losses.
void name_catboost_prediction(const std::string& loss, LoadedModel& loaded) {
  add_alias(loaded, {"margin", "predictions"});
  const bool is_exponential = loss == "Poisson" || loss == "Tweedie";
  if (is_exponential) loaded.aliases.push_back({"predictions", "predictions", {}, true});
  if (!loss.empty()) return add_alias(loaded, {"prediction", "predictions", {}, is_exponential});
  loaded.withheld.push_back({"prediction", "its file lacks CatBoost's loss, so its output may be a logarithm",
                             "ask for `margin`, and for Poisson or Tweedie take its `exp`"});
}

}  // namespace

void add_usual_names(const Model& model, LoadedModel& loaded) {
  const std::string loss = catboost_loss_of(model);
  for (const std::string name : {"probability", "probabilities", "output_probability"}) {
    if (!has_output(loaded, name)) continue;
    name_class_scores(model, name, loss, loaded);
    break;
  }
  add_alias(loaded, {"label", "output_label"});
  add_alias(loaded, {"prediction", "variable"});
  if ((model.producer == "CatBoost" || !loss.empty()) && has_output(loaded, "predictions"))
    return name_catboost_prediction(loss, loaded);
  add_alias(loaded, {"prediction", "predictions"});
}

}  // namespace graphynx::onnx
