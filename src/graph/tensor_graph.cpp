#include "graph/tensor_graph.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <numeric>
#include <span>

#include "core/errors.hpp"

namespace graphynx {
namespace {

using Operands = std::span<const TensorNode* const>;
using Values = std::vector<float>;

bool is_constant(const TensorNode* node) { return node->op == TensorOp::constant; }

std::size_t extent(const Dim& dim) { return static_cast<std::size_t>(dim.size()); }

std::size_t last_extent(const Shape& shape) { return extent(shape.dims().back()); }

// The elements of a constant, or of one row of a value per row.
std::size_t fixed_elements(const Shape& shape) {
  std::size_t count = 1;
  for (const Dim& dim : shape.dims()) count *= dim.is_fixed() ? extent(dim) : 1;
  return count;
}

bool is_per_row(const Shape& shape) {
  const auto holds_elements = [](const Dim& dim) { return dim.is_fixed() && dim.size() > 0; };
  return shape.rank() > 0 && shape[0] == Dim::rows() &&
         std::all_of(shape.dims().begin() + 1, shape.dims().end(), holds_elements);
}

void require_per_row(const Shape& shape, std::string_view what) {
  if (is_per_row(shape)) return;
  throw PipelineError(fmt::format("{} has the shape {}", what, shape.to_string()),
                      "each row is scored by itself, so `rows` must be the first dim, and the others fixed and not 0");
}

void require_matrix(const TensorNode& node) {
  if (node.shape.rank() == 2 && node.shape[1] != 0) return;
  throw PipelineError(fmt::format("an operand has the shape {}, but must be a matrix", node.shape.to_string()));
}

Shape broadcast_shape(Operands operands) {
  Shape shape;
  for (const TensorNode* operand : operands) shape = shape.broadcast_with(operand->shape);
  return shape;
}

Shape matmul_shape(Operands operands) {
  const TensorNode& left = *operands[0];
  const TensorNode& right = *operands[1];
  if (!is_constant(&right)) throw PipelineError("the right side of a matrix product must be a constant");
  require_matrix(left);
  require_matrix(right);
  if (left.shape[1] != right.shape[0]) {
    throw PipelineError(
        fmt::format("cannot multiply a {} matrix by a {} one", left.shape.to_string(), right.shape.to_string()));
  }
  return {left.shape[0], right.shape[1]};
}

Shape reduced_shape(Operands operands) {
  require_matrix(*operands[0]);
  return {operands[0]->shape[0], 1};
}

Shape concat_shape(Operands operands) {
  const Shape& first = operands[0]->shape;
  std::int64_t width = 0;
  for (const TensorNode* operand : operands) {
    require_matrix(*operand);
    if (operand->shape[0] != first[0]) {
      throw PipelineError(fmt::format("cannot put {} beside {}", operand->shape.to_string(), first.to_string()));
    }
    width += operand->shape[1].size();
  }
  return {first[0], width};
}

// Unlike std::min and std::max, these pass on a NaN from either side.
float smaller(float a, float b) { return a < b || std::isnan(a) ? a : b; }
float larger(float a, float b) { return a > b || std::isnan(a) ? a : b; }

float by_sign(float x, float positive, float otherwise) { return x > 0 ? positive : otherwise; }

template <auto function>
Values fold_elements(Operands operands, const Shape& shape) {
  std::vector<std::vector<std::size_t>> sources;
  for (const TensorNode* operand : operands) sources.push_back(broadcast_sources(operand->shape, shape));
  Values result(fixed_elements(shape));
  for (std::size_t i = 0; i < result.size(); ++i) {
    const auto at = [&](std::size_t operand) { return (*operands[operand]->values)[sources[operand][i]]; };
    if constexpr (std::invocable<decltype(function), float>) {
      result[i] = function(at(0));
    } else if constexpr (std::invocable<decltype(function), float, float>) {
      result[i] = function(at(0), at(1));
    } else {
      result[i] = function(at(0), at(1), at(2));
    }
  }
  return result;
}

std::span<const float> row_of(const TensorNode& matrix, std::size_t row) {
  const std::size_t width = last_extent(matrix.shape);
  return std::span(*matrix.values).subspan(row * width, width);
}

Values fold_matmul(Operands operands, const Shape& shape) {
  const std::size_t width = last_extent(shape);
  Values result(fixed_elements(shape));
  for (std::size_t row = 0; row < extent(shape[0]); ++row) {
    const std::span<const float> left = row_of(*operands[0], row);
    for (std::size_t k = 0; k < left.size(); ++k) {
      const std::span<const float> right = row_of(*operands[1], k);
      for (std::size_t column = 0; column < width; ++column) result[(row * width) + column] += left[k] * right[column];
    }
  }
  return result;
}

template <auto combine>
Values fold_rows(Operands operands, const Shape& shape) {
  Values result(extent(shape[0]));
  for (std::size_t row = 0; row < result.size(); ++row) {
    const std::span<const float> values = row_of(*operands[0], row);
    result[row] = std::accumulate(values.begin() + 1, values.end(), values.front(), combine);
  }
  return result;
}

Values fold_concat(Operands operands, const Shape& shape) {
  Values result;
  for (std::size_t row = 0; row < extent(shape[0]); ++row) {
    for (const TensorNode* operand : operands) std::ranges::copy(row_of(*operand, row), std::back_inserter(result));
  }
  return result;
}

constexpr std::size_t one_or_more = SIZE_MAX;

struct OpFacts {
  TensorOp op;
  std::string_view name;
  std::size_t arity = 0;
  // Both are null for the ops that have a method of their own.
  Shape (*shape)(Operands) = nullptr;
  Values (*fold)(Operands, const Shape&) = nullptr;
};

template <auto function>
constexpr OpFacts elementwise(TensorOp op, std::string_view name, std::size_t arity) {
  return {op, name, arity, broadcast_shape, fold_elements<function>};
}

constexpr std::array catalog{
    OpFacts{TensorOp::input, "input"},
    OpFacts{TensorOp::constant, "constant"},
    elementwise<std::plus{}>(TensorOp::add, "add", 2),
    elementwise<std::minus{}>(TensorOp::subtract, "subtract", 2),
    elementwise<std::multiplies{}>(TensorOp::multiply, "multiply", 2),
    elementwise<std::divides{}>(TensorOp::divide, "divide", 2),
    elementwise<[](float a, float b) { return std::pow(a, b); }>(TensorOp::power, "power", 2),
    elementwise<smaller>(TensorOp::minimum, "minimum", 2),
    elementwise<larger>(TensorOp::maximum, "maximum", 2),
    elementwise<by_sign>(TensorOp::where_positive, "where_positive", 3),
    elementwise<std::negate{}>(TensorOp::negate, "negate", 1),
    elementwise<[](float x) { return std::abs(x); }>(TensorOp::abs, "abs", 1),
    elementwise<[](float x) { return std::sqrt(x); }>(TensorOp::sqrt, "sqrt", 1),
    elementwise<[](float x) { return std::exp(x); }>(TensorOp::exp, "exp", 1),
    elementwise<[](float x) { return std::log(x); }>(TensorOp::log, "log", 1),
    elementwise<[](float x) { return std::erf(x); }>(TensorOp::erf, "erf", 1),
    elementwise<[](float x) { return std::tanh(x); }>(TensorOp::tanh, "tanh", 1),
    elementwise<[](float x) { return 1 / (1 + std::exp(-x)); }>(TensorOp::sigmoid, "sigmoid", 1),
    elementwise<[](float x) { return larger(x, 0); }>(TensorOp::relu, "relu", 1),
    OpFacts{TensorOp::matmul, "matmul", 2, matmul_shape, fold_matmul},
    OpFacts{TensorOp::row_sum, "row_sum", 1, reduced_shape, fold_rows<std::plus{}>},
    OpFacts{TensorOp::row_max, "row_max", 1, reduced_shape, fold_rows<larger>},
    OpFacts{TensorOp::concat, "concat", one_or_more, concat_shape, fold_concat},
    OpFacts{TensorOp::reshape, "reshape"},
};

const OpFacts& facts_of(TensorOp op) {
  const auto* facts = std::ranges::find(catalog, op, &OpFacts::op);
  ensure(facts != catalog.end(), "a tensor op is missing from the catalog");
  return *facts;
}

TensorId append(std::vector<TensorNode>& nodes, TensorNode node) {
  nodes.push_back(std::move(node));
  return static_cast<TensorId>(nodes.size() - 1);
}

void require_new_name(const std::vector<TensorGraph::Port>& ports, const std::string& name, std::string_view plural) {
  if (std::ranges::find(ports, name, &TensorGraph::Port::first) == ports.end()) return;
  throw PipelineError(fmt::format("two {} are named {}", plural, quote(name)));
}

}  // namespace

TensorId TensorGraph::input(std::string name, Shape shape) {
  require_new_name(inputs_, name, "inputs");
  require_per_row(shape, "the input " + quote(name));
  const TensorId id = append(nodes_, {TensorOp::input, {}, std::move(shape), nullptr});
  inputs_.emplace_back(std::move(name), id);
  return id;
}

TensorId TensorGraph::constant(Shape shape, std::vector<float> values) {
  if (shape.element_count() != std::ssize(values)) {
    throw PipelineError(fmt::format("a constant of shape {} holds {} values", shape.to_string(), values.size()));
  }
  return append(nodes_, {TensorOp::constant, {}, std::move(shape), std::make_shared<const Values>(std::move(values))});
}

TensorId TensorGraph::apply(TensorOp op, std::vector<TensorId> inputs) {
  const OpFacts& facts = facts_of(op);
  ensure(facts.shape != nullptr, "inputs, constants and reshapes are not made by apply");
  if (facts.arity == one_or_more ? inputs.empty() : inputs.size() != facts.arity) {
    throw PipelineError(fmt::format("{} cannot take {} operands", facts.name, inputs.size()));
  }
  std::vector<const TensorNode*> operands(inputs.size());
  std::ranges::transform(inputs, operands.begin(), [&](TensorId id) { return &nodes_.at(id); });

  Shape shape = facts.shape(operands);
  if (std::ranges::all_of(operands, is_constant)) return constant(shape, facts.fold(operands, shape));
  require_per_row(shape, fmt::format("the result of {}", facts.name));
  return append(nodes_, {op, std::move(inputs), std::move(shape), nullptr});
}

TensorId TensorGraph::reshape(TensorId input, const Shape& shape) {
  const TensorNode& source = nodes_.at(input);
  Shape result = source.shape.reshaped(shape);
  if (result == source.shape) return input;
  if (is_constant(&source)) return append(nodes_, {TensorOp::constant, {}, std::move(result), source.values});
  require_per_row(result, "the result of reshape");
  return append(nodes_, {TensorOp::reshape, {input}, std::move(result), nullptr});
}

void TensorGraph::output(std::string name, TensorId value) {
  require_new_name(outputs_, name, "outputs");
  require_per_row(nodes_.at(value).shape, "the output " + quote(name));
  outputs_.emplace_back(std::move(name), value);
}

std::string_view to_string(TensorOp op) { return facts_of(op).name; }

std::vector<std::size_t> broadcast_sources(const Shape& from, const Shape& to) {
  ensure(from.rank() <= to.rank(), "broadcasting cannot drop a dim");
  const std::size_t lead = to.rank() - from.rank();
  std::vector<std::size_t> sources{0};
  for (std::size_t axis = 0; axis < to.rank(); ++axis) {
    if (!to[axis].is_fixed()) continue;
    const bool repeats = axis < lead || from[axis - lead] == 1;
    const std::size_t size = extent(to[axis]);
    std::vector<std::size_t> finer;
    finer.reserve(sources.size() * size);
    for (const std::size_t outer : sources) {
      for (std::size_t i = 0; i < size; ++i) finer.push_back(repeats ? outer : (outer * size) + i);
    }
    sources = std::move(finer);
  }
  return sources;
}

}  // namespace graphynx
