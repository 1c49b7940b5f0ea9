#pragma once

#include "graph/steps.hpp"

namespace graphynx {

// The questions that one fitted step puts to its input, and what it makes of the answers. The values are
// scikit-learn's, to which NaN is a missing value.
class Learning {
 public:
  Learning(const FittedStep& step, Schema columns) : step_(step), columns_(std::move(columns)) {}

  // Each is a chain of steps from the input. Its rows are the answer.
  std::vector<std::vector<Step::Action>> questions() const;
  Learned conclude(const std::vector<Table>& answers) const;

 private:
  bool is_by_category() const;
  std::vector<std::string> measures_of(const std::string& value) const;
  std::vector<Step::Action> categories_of(const Field& column) const;
  std::vector<double> values_from(std::span<const double> measures) const;

  const FittedStep& step_;
  Schema columns_;
};

}  // namespace graphynx
