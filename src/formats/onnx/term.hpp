#pragma once

#include "graph/tensor_graph.hpp"

namespace graphynx::onnx {

// A value in a graph under construction, so that a lowering reads like its formula: `x / (abs(x) + 1)`.
class Term {
 public:
  Term(TensorGraph& graph, TensorId id) : graph_(&graph), id_(id) {}

  TensorId id() const { return id_; }
  // By value, since adding a node moves the others.
  Shape shape() const { return (*graph_)[id_].shape; }
  std::size_t rank() const { return (*graph_)[id_].shape.rank(); }
  // Null unless this is a constant.
  std::shared_ptr<const std::vector<float>> values() const { return (*graph_)[id_].values; }

  Term constant(Shape shape, std::vector<float> values) const {
    return {*graph_, graph_->constant(std::move(shape), std::move(values))};
  }
  Term reshaped(const Shape& shape) const { return {*graph_, graph_->reshape(id_, shape)}; }

  // This term is the first operand. The others are terms or numbers.
  template <typename... Operands>
  Term apply(TensorOp op, const Operands&... others) const {
    return {*graph_, graph_->apply(op, {id_, id_of(others)...})};
  }
  Term apply(TensorOp op, const std::vector<Term>& others) const {
    std::vector<TensorId> ids{id_};
    for (const Term& other : others) ids.push_back(other.id_);
    return {*graph_, graph_->apply(op, std::move(ids))};
  }

  Term operator-() const { return apply(TensorOp::negate); }
  Term operator+(const auto& other) const { return apply(TensorOp::add, other); }
  Term operator-(const auto& other) const { return apply(TensorOp::subtract, other); }
  Term operator*(const auto& other) const { return apply(TensorOp::multiply, other); }
  Term operator/(const auto& other) const { return apply(TensorOp::divide, other); }

 private:
  static TensorId id_of(const Term& term) { return term.id_; }
  TensorId id_of(float number) const { return constant({}, {number}).id_; }

  TensorGraph* graph_;
  TensorId id_;
};

inline Term abs(const Term& x) { return x.apply(TensorOp::abs); }
inline Term sqrt(const Term& x) { return x.apply(TensorOp::sqrt); }
inline Term exp(const Term& x) { return x.apply(TensorOp::exp); }
inline Term log(const Term& x) { return x.apply(TensorOp::log); }
inline Term erf(const Term& x) { return x.apply(TensorOp::erf); }
inline Term tanh(const Term& x) { return x.apply(TensorOp::tanh); }
inline Term row_sum(const Term& x) { return x.apply(TensorOp::row_sum); }
inline Term row_max(const Term& x) { return x.apply(TensorOp::row_max); }
Term min(const Term& x, const auto& y) { return x.apply(TensorOp::minimum, y); }
Term max(const Term& x, const auto& y) { return x.apply(TensorOp::maximum, y); }
inline Term where_positive(const Term& x, const Term& a, const Term& b) {
  return x.apply(TensorOp::where_positive, a, b);
}

}  // namespace graphynx::onnx
