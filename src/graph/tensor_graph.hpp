#pragma once

#include <cstdint>
#include <graphynx/types.hpp>
#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace graphynx {

// The graph's own tensor operations, in f32 with IEEE meaning: none of them faults.
enum class TensorOp : std::uint8_t {
  input,
  constant,
  // Element by element, with broadcasting.
  add,
  subtract,
  multiply,
  divide,
  power,
  minimum,
  maximum,
  // (x, a, b): a where x > 0, else b.
  where_positive,
  // Element by element.
  negate,
  abs,
  sqrt,
  exp,
  log,
  erf,
  tanh,
  sigmoid,
  relu,
  // [rows, k] by a constant [k, n].
  matmul,
  // Over the last axis of [rows, n], giving [rows, 1].
  row_sum,
  row_max,
  // Of [rows, n] tensors, along the last axis.
  concat,
  // Keeps `rows` as the first dim.
  reshape,
};

using TensorId = std::uint32_t;

// Either a constant, whose dims are all fixed, or a value per row, whose first dim is `rows` and whose other
// dims are fixed. No node mixes rows, so a model can run on any batch, fused with its neighbours.
struct TensorNode {
  TensorOp op = TensorOp::input;
  std::vector<TensorId> inputs;
  Shape shape;
  // A constant's elements, row-major.
  std::shared_ptr<const std::vector<float>> values;
};

// A model as the graph's own operations. Nodes come after their inputs. Shapes are inferred as nodes are
// added, and a mismatch throws PipelineError. An operation on constants alone is folded into a constant.
class TensorGraph {
 public:
  using Port = std::pair<std::string, TensorId>;

  TensorId input(std::string name, Shape shape);
  TensorId constant(Shape shape, std::vector<float> values);
  TensorId apply(TensorOp op, std::vector<TensorId> inputs);
  TensorId reshape(TensorId input, const Shape& shape);
  void output(std::string name, TensorId value);

  const TensorNode& operator[](TensorId id) const { return nodes_.at(id); }
  const std::vector<TensorNode>& nodes() const { return nodes_; }
  const std::vector<Port>& inputs() const { return inputs_; }
  const std::vector<Port>& outputs() const { return outputs_; }

 private:
  std::vector<TensorNode> nodes_;
  std::vector<Port> inputs_;
  std::vector<Port> outputs_;
};

std::string_view to_string(TensorOp op);

// For each element of one row of `to`, the element of one row of `from` (or of the constant `from`) that
// broadcasting puts there.
std::vector<std::size_t> broadcast_sources(const Shape& from, const Shape& to);

}  // namespace graphynx
