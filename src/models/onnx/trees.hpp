#pragma once

#include "models/onnx/call.hpp"

namespace graphynx::onnx {

struct TreeScores {
  // In f64.
  Value sums;
  // The leaves of a classifier have weights for one class only.
  bool has_one_column;
  bool has_negative_weights;
};

// Of TreeEnsembleClassifier and TreeEnsembleRegressor, whose leaves have attributes that start with `prefix`.
TreeScores score_trees(Call& call, const std::string& prefix, i64 outputs);
// Of TreeEnsemble.
Value score_ensemble(Call& call);

}  // namespace graphynx::onnx
