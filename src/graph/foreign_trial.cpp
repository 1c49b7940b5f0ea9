#include "graph/foreign_trial.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/errors.hpp"

namespace graphynx {
namespace {

// Of an output's largest value. A quantised model scales a whole batch at once, which moves a row by less.
constexpr f64 most_drift = 0.05;

bool has_first_row_moved(const Tensor& before, const Tensor& after, i64 rows) {
  if (!before.dtype().is_float() || before.dims() != after.dims()) return false;
  const Tensor old_values = before.to(DType::f64);
  const Tensor new_values = after.to(DType::f64);
  f64 largest = 0;
  f64 drift = 0;
  for (std::size_t i = 0; i < before.size(); ++i) {
    const f64 value = new_values.values<f64>()[i];
    largest = std::fmax(largest, std::abs(value));
    if (i < before.size() / rows) drift = std::fmax(drift, std::abs(value - old_values.values<f64>()[i]));
  }
  return drift > most_drift * largest + 1e-6;
}

// We cannot read such a model, so we change the floats of all rows but the first, and watch the first.
void check_rows_are_apart(const Engine& engine, const Execution& execution, std::vector<Tensor> inputs,
                          std::span<const Tensor> before, i64 rows) {
  bool is_changed = false;
  for (Tensor& input : inputs) {
    if (!input.dtype().is_float()) continue;
    Tensor changed(DType::f32, input.dims());
    std::ranges::fill(changed.values<f32>().subspan(changed.size() / rows), 1);
    input = changed.to(input.dtype());
    is_changed = true;
  }
  if (!is_changed) return;
  std::vector<Tensor> after;
  try {
    Traffic ignored;
    after = wanted_among(execution.run(inputs, ignored), engine.wanted);
  } catch (const Error&) {
    // Ones may be no values of its inputs.
    return;
  }
  for (std::size_t i = 0; i < before.size(); ++i) {
    if (has_first_row_moved(before[i], after[i], rows))
      refuse_mixed_rows(*engine.model, fmt::format("a row of {} changes with the other rows", quote(engine.wanted[i])));
  }
}

}  // namespace

std::vector<BoundModel::Output> outputs_of_foreign(Engine& engine, std::span<const TensorType> inputs, i64 rows) {
  std::vector<Tensor> zeros;
  std::vector<Shape> shapes;
  for (const TensorType& input : inputs)
    shapes.push_back(zeros.emplace_back(input.dtype, dims_for(input, rows)).shape());
  std::vector<BoundModel::Output> outputs;
  std::vector<NamedTensor> given;
  const std::shared_ptr<const Execution> execution =
      engine.foreign->prepare({engine.foreign->home(), nullptr, 1}, shapes, engine.wanted);
  try {
    Traffic ignored;
    given = execution->run(zeros, ignored);
  } catch (const Error& error) {
    // Zeros may be no values of its inputs.
    const std::map<std::string, TensorType>& declared = engine.model->declared_types;
    for (const std::string& name : engine.wanted) {
      if (declared.contains(name) && dynamic_cast<const DataError*>(&error) != nullptr)
        outputs.push_back({declared.at(name)});
    }
    if (!outputs.empty() && outputs.size() == engine.wanted.size()) return outputs;
    throw PipelineError(
        fmt::format("{} does not take these inputs: {}", engine.model->name, error.message()),
        "check their types and widths; `shapes` gives a row more dims, and `batch` fixes the count of rows");
  }
  if (engine.wanted.empty()) std::ranges::transform(given, std::back_inserter(engine.wanted), &NamedTensor::name);
  const std::vector<Tensor> first = wanted_among(std::move(given), engine.wanted);
  for (const Tensor& output : first)
    outputs.push_back({output_column_type(output.dtype(), output.dims(), rows, engine.wanted[outputs.size()])});
  if (rows > 1) check_rows_are_apart(engine, *execution, std::move(zeros), first, rows);
  return outputs;
}

}  // namespace graphynx
