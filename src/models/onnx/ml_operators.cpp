#include <cmath>

#include "base/errors.hpp"
#include "models/onnx/trees.hpp"

// The domain ai.onnx.ml. Where its specification is silent, these do what the libraries that train such models do.
namespace graphynx::onnx {
namespace {

using namespace nn;
using Floats = std::vector<f32>;

enum class Transform : u8 { none, softmax, logistic };

Transform transform_of(Call& call) {
  return static_cast<Transform>(call.choice("post_transform", {"NONE", "SOFTMAX", "LOGISTIC"}));
}

Value transformed(const Value& scores, Transform transform) {
  if (transform == Transform::none) return scores;
  return transform == Transform::softmax ? softmax(scores) : sigmoid(scores);
}

Value floats(Call& call, std::string_view name, const Floats& fallback = {}) {
  const Floats values = call.get(name, fallback);
  return Tensor::of({std::ssize(values)}, values);
}

Value as_rows(const Value& x) { return x.shape().rank() == 1 ? unsqueeze(x, {0}) : x; }

Value linear_scores(Call& call, i64 outputs) {
  const Value x = as_rows(call.input(0));
  const DType type = x.dtype() == DType::f64 ? DType::f64 : DType::f32;
  const Value weights =
      reshape(cast(floats(call, "coefficients"), type), {outputs, x.shape()[checked_axis(1, x.shape().rank())]});
  return cast(linear(cast(x, type), weights, cast(floats(call, "intercepts", Floats(outputs)), type)), DType::f32);
}

struct Classes {
  Classes(Call& call, std::string_view integers_name)
      : numbers(call.get<Axes>(integers_name)), texts(call.get<std::vector<std::string>>("classlabels_strings")) {}

  i64 count() const { return std::ssize(texts) + std::ssize(numbers); }
  Named label_at(const Value& index) const {
    if (texts.empty() == numbers.empty()) throw PipelineError("it needs one list of labels");
    return texts.empty() ? Named(take_unchecked(integers(numbers), index, 0)) : Named(index, texts);
  }

  Axes numbers;
  std::vector<std::string> texts;
};

// One column of scores is for the second of two classes.
Named classify(Call& call, const Classes& classes, const Value& exact, bool is_probability) {
  const Transform transform = transform_of(call);
  const Value scores = cast(exact, DType::f32);
  call.scope().margin = scores;
  const bool has_one_column = scores.shape()[1] == 1 && classes.count() == 2;
  if (!has_one_column && scores.shape()[1] != classes.count())
    throw PipelineError("its scores do not match its labels");
  if (!has_one_column) {
    call.give(1, transformed(scores, transform));
    return classes.label_at(argmax(exact, 1));
  }
  if (transform == Transform::softmax) Call::refuse("post_transform");
  is_probability = is_probability && transform == Transform::none;
  call.give(1, transformed(concat({is_probability ? 1 - scores : -scores, scores}, 1), transform));
  return classes.label_at(cast(squeeze(scores, {1}) > (is_probability ? 0.5 : 0.0), DType::i64));
}

Named linear_classifier(Call& call) {
  call.ignore("multi_class");
  const Classes classes(call, "classlabels_ints");
  return classify(call, classes, linear_scores(call, std::ssize(call.get("intercepts", Floats(classes.count())))),
                  false);
}

Named tree_classifier(Call& call) {
  const Classes classes(call, "classlabels_int64s");
  const TreeScores scores = score_trees(call, "class", classes.count());
  return classify(call, classes, scores.sums, !scores.has_negative_weights);
}

Value tree_ensemble(Call& call) {
  const i64 transform = call.integer("post_transform", 0);
  if (transform < 0 || transform > 2) Call::refuse("post_transform");
  return transformed(cast(score_ensemble(call), call.input(0).dtype()), static_cast<Transform>(transform));
}

Value normalizer(Call& call) {
  const Value x = cast(call.input(0), DType::f32);
  const std::size_t kind = call.choice("norm", {"MAX", "L1", "L2"});
  const Value norm =
      kind == 0 ? max(x, {-1}, true) : (kind == 1 ? sum(abs(x), {-1}, true) : sqrt(sum(x * x, {-1}, true)));
  return where(equal(norm, 0), x, x / norm);
}

Value imputer(Call& call) {
  const Value x = call.input(0);
  const f32 replaced = call.number("replaced_value_float", 0);
  const i64 replaced_integer = call.integer("replaced_value_int64", 0);
  if (!x.dtype().is_float())
    return where(equal(x, replaced_integer), cast(integers(call.get<Axes>("imputed_value_int64s")), x.dtype()), x);
  return where(std::isnan(replaced) ? is_nan(x) : equal(x, replaced),
               cast(floats(call, "imputed_value_floats"), x.dtype()), x);
}

Value one_hot_encoder(Call& call) {
  call.require_default("zeros", 1);
  const Value categories = integers(call.get<Axes>("cats_int64s"));
  return cast(equal(unsqueeze(converted(call.input(0), DType::i64), {-1}), categories), DType::f32);
}

}  // namespace

void add_ml_operators(Operators& all) {
  all["ai.onnx.ml.LinearClassifier"] = linear_classifier;
  all["ai.onnx.ml.TreeEnsembleClassifier"] = tree_classifier;
  all["ai.onnx.ml.TreeEnsemble"] = tree_ensemble;
  all["ai.onnx.ml.Normalizer"] = normalizer;
  all["ai.onnx.ml.Imputer"] = imputer;
  all["ai.onnx.ml.OneHotEncoder"] = one_hot_encoder;
  all["ai.onnx.ml.LinearRegressor"] = [](Call& call) {
    const i64 targets = call.integer("targets", 1);
    if (targets > 1 << 20 || targets < 1) Call::refuse("targets");
    return transformed(linear_scores(call, targets), transform_of(call));
  };
  all["ai.onnx.ml.TreeEnsembleRegressor"] = [](Call& call) {
    return transformed(cast(score_trees(call, "target", call.integer("n_targets", 1)).sums, DType::f32),
                       transform_of(call));
  };
  all["ai.onnx.ml.Scaler"] = [](Call& call) {
    const DType type = call.input(0).dtype() == DType::f64 ? DType::f64 : DType::f32;
    return cast(
        (cast(call.input(0), type) - cast(floats(call, "offset", {0}), type)) * cast(floats(call, "scale", {1}), type),
        DType::f32);
  };
  all["ai.onnx.ml.Binarizer"] = [](Call& call) {
    return cast(call.input(0) > call.number("threshold", 0), call.input(0).dtype());
  };
  all["ai.onnx.ml.ArrayFeatureExtractor"] = [](Call& call) {
    return take(as_rows(call.input(0)), reshape(call.input(1), {Dim::dynamic()}), -1);
  };
  // A column of maps would have the same keys in every row, so its values are enough.
  all["ai.onnx.ml.ZipMap"] = [](Call& call) {
    for (const char* name : {"classlabels_int64s", "classlabels_strings"}) call.ignore(name);
    return call.input(0);
  };
}

}  // namespace graphynx::onnx
