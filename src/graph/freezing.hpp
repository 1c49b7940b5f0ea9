#pragma once

#include "graph/steps.hpp"

// A feature that is worked out from many rows of the input would give new rows their own labels. So a fit stores the
// groups of the training data, and the step reads those. These functions take a resolved script, and no file.
namespace graphynx {

// The roles of a join's frozen table, by its input.
inline constexpr std::string_view join_side_names[] = {"left", "right"};

struct StepToFreeze {
  std::size_t step;
  // The input of a join whose rows are stored. Empty for the windows of a step.
  std::optional<std::size_t> side = {};
};

// In the order of the script.
std::vector<StepToFreeze> steps_to_freeze(const Script& script);

// Appends a read for each frozen table of the step. That takes the place of a join's side, or is one more input of a
// step with windows. The steps are then out of order.
void attach_frozen_tables(Script& script, std::size_t at);
bool is_frozen_read(const Step& step);

// The read or the input that the step's rows come from first.
std::size_t start_of_flow(const Script& script, std::size_t at);
// By step, whether its rows go on to a model or a fitted step. Groups that do not are a summary, and no features.
std::vector<bool> leads_to_features(const Script& script);

}  // namespace graphynx
