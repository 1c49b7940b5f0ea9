#pragma once

#include <graphynx/nn/ops.hpp>
#include <unordered_map>

#include "columns/tensor.hpp"

// Models as the graph's own operations. All layers are made of these few.
namespace graphynx {

enum class TensorOp : u8 {
  input,
  constant,
  // These two depend only on a shape, and so are constants once that is fixed. `numbers` has the axes.
  positions,  // 0, 1, ... along one axis, shaped to broadcast
  extent,     // the product of the sizes

  // Element by element: see elementwise.hpp.
  add,
  subtract,
  multiply,
  divide,
  remainder,
  power,
  minimum,
  maximum,
  equal,
  less,
  at_most,
  both,
  either,
  invert,
  where,
  negate,
  abs,
  relu,
  floor,
  ceil,
  round,
  sqrt,
  exp,
  log,
  sin,
  cos,
  tan,
  atan,
  erf,
  tanh,
  sigmoid,
  cast,

  // Views, which only find the same elements in another way.
  reshape,  // to `target`
  flatten,  // the first and the last axis
  permute,  // for each axis the one that it was, or -1 for a new one. Those left out have a size of 1
  slice,    // axis, start, stop and step
  expand,   // to `target`

  concat,  // the axis
  gather,  // of data and indices; the axis, and whether an index may be out of range

  // They keep their axes, with a size of 1.
  sum,
  product,
  largest,
  smallest,

  matmul,
  convolution,
  max_pool,
  average_pool,
  forest,
  custom,
};

constexpr bool is_elementwise(TensorOp op) { return op >= TensorOp::add && op <= TensorOp::cast; }
constexpr bool is_view(TensorOp op) { return op >= TensorOp::reshape && op <= TensorOp::expand; }
constexpr bool is_reduction(TensorOp op) { return op >= TensorOp::sum && op <= TensorOp::smallest; }
std::string_view to_string(TensorOp op);

// What slides over the axes after the second.
struct Sliding {
  struct Axis {
    i64 size;
    i64 stride = 1;
    i64 dilation = 1;
    i64 before = 0;
    i64 after = 0;

    i64 reach() const { return (size - 1) * dilation + 1; }
  };

  std::vector<Axis> axes = {};
  i64 groups = 1;
  bool ceil_mode = false;
  bool counts_padding = false;
};

struct Forest;
struct TensorNode;
using TensorPtr = std::shared_ptr<const TensorNode>;

struct TensorNode {
  TensorOp op = TensorOp::input;
  std::vector<TensorPtr> inputs = {};
  std::vector<i64> numbers = {};
  // Both are inferred, except of an input, and the dtype of a cast.
  DType dtype = {};
  Shape shape = {};

  std::string name = {};
  Tensor value = {};
  Shape target = {};
  Sliding sliding = {};
  std::shared_ptr<const Forest> forest = {};
  std::shared_ptr<const nn::CustomOp> custom = {};

  const TensorNode& input(std::size_t index) const { return *inputs[index]; }
  Dims dims() const { return dims_of(shape); }
  i64 count() const { return count_of(dims()); }
  std::string describe_type() const { return dtype.name() + shape.to_string(); }
};

// Checks it and infers its type. A small operation on constants becomes a constant.
TensorPtr make_node(TensorNode node);
TensorPtr make_constant(Tensor value);
// From 0, or else PipelineError.
i64 checked_axis(i64 axis, std::size_t rank);

struct TensorGraph {
  struct Output {
    std::string name;
    TensorPtr value;
    // If there are any, the value is an index among these.
    std::vector<std::string> labels = {};
  };

  std::vector<TensorPtr> inputs;
  std::vector<Output> outputs;

  // All that the outputs need, each after its inputs.
  std::vector<TensorPtr> nodes() const;
};

// Who reads each node, once for each use. An output is read by null.
std::unordered_map<const TensorNode*, std::vector<const TensorNode*>> readers_in(const TensorGraph& graph);

// The same graph for inputs of these shapes, in which every dim is fixed.
TensorGraph with_input_shapes(const TensorGraph& graph, std::span<const Shape> shapes);

// Null if no op of that name is registered.
std::shared_ptr<const nn::CustomOp> find_custom_op(const std::string& name);

}  // namespace graphynx
