#pragma once

#include "formats/document.hpp"
#include "models/ops/forest.hpp"
#include "models/ops/loaded_model.hpp"

// The model files of the boosting libraries. Failures throw PipelineError.
namespace graphynx {

LoadedModel import_xgboost(std::string_view bytes);
LoadedModel import_lightgbm(std::string_view text);

// What both come down to.
struct BoostedTrees {
  // Its input and its sums.
  DType dtype;
  i64 features = 0;
  std::vector<Tree> trees = {};
  std::vector<f64> base = {};
  // From the margin to a prediction or a probability.
  std::function<nn::Value(const nn::Value&)> link = [](const nn::Value& margin) { return margin; };
  // The link of a `decision` gives the class itself.
  enum class Task : u8 { regression, binary, multiclass, decision } task = Task::regression;
  // A value that stands for a missing one, as NaN does.
  std::optional<f64> missing = {};

  LoadedModel finish() const;
};

void require_sound_trees(bool holds);
// Numbers between blanks, commas or brackets.
std::vector<f64> numbers_in(std::string_view text);
// A whole number from 0 to below `end`.
u32 index_below(f64 number, std::size_t end);
Categories categories_listed(const Document& list);
// The values that C++ would cut to that integer.
std::pair<f64, f64> values_of_category(u32 category);

}  // namespace graphynx
