#include "models/onnx/export.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/errors.hpp"
#include "models/onnx/graph_fields.hpp"
#include "models/onnx/model.hpp"
#include "models/onnx/wire.hpp"
#include "models/ops/inference.hpp"

// The numbers are the field numbers of onnx.proto.
namespace graphynx::onnx {
namespace {

constexpr i64 opset = 20;
constexpr i64 format_version = 9;

constexpr std::pair<TensorOp, std::string_view> plain_operators[] = {{TensorOp::add, "Add"},
                                                                     {TensorOp::subtract, "Sub"},
                                                                     {TensorOp::multiply, "Mul"},
                                                                     {TensorOp::divide, "Div"},
                                                                     {TensorOp::power, "Pow"},
                                                                     {TensorOp::minimum, "Min"},
                                                                     {TensorOp::maximum, "Max"},
                                                                     {TensorOp::equal, "Equal"},
                                                                     {TensorOp::less, "Less"},
                                                                     {TensorOp::at_most, "LessOrEqual"},
                                                                     {TensorOp::both, "And"},
                                                                     {TensorOp::either, "Or"},
                                                                     {TensorOp::invert, "Not"},
                                                                     {TensorOp::where, "Where"},
                                                                     {TensorOp::negate, "Neg"},
                                                                     {TensorOp::abs, "Abs"},
                                                                     {TensorOp::relu, "Relu"},
                                                                     {TensorOp::floor, "Floor"},
                                                                     {TensorOp::ceil, "Ceil"},
                                                                     {TensorOp::round, "Round"},
                                                                     {TensorOp::sqrt, "Sqrt"},
                                                                     {TensorOp::exp, "Exp"},
                                                                     {TensorOp::log, "Log"},
                                                                     {TensorOp::sin, "Sin"},
                                                                     {TensorOp::cos, "Cos"},
                                                                     {TensorOp::tan, "Tan"},
                                                                     {TensorOp::atan, "Atan"},
                                                                     {TensorOp::erf, "Erf"},
                                                                     {TensorOp::tanh, "Tanh"},
                                                                     {TensorOp::sigmoid, "Sigmoid"},
                                                                     {TensorOp::matmul, "MatMul"},
                                                                     {TensorOp::remainder, "Mod"},
                                                                     {TensorOp::cast, "Cast"},
                                                                     {TensorOp::concat, "Concat"},
                                                                     {TensorOp::gather, "Gather"},
                                                                     {TensorOp::sum, "ReduceSum"},
                                                                     {TensorOp::product, "ReduceProd"},
                                                                     {TensorOp::largest, "ReduceMax"},
                                                                     {TensorOp::smallest, "ReduceMin"},
                                                                     {TensorOp::convolution, "Conv"},
                                                                     {TensorOp::max_pool, "MaxPool"},
                                                                     {TensorOp::average_pool, "AveragePool"},
                                                                     {TensorOp::reshape, "Reshape"},
                                                                     {TensorOp::flatten, "Reshape"},
                                                                     {TensorOp::permute, "Reshape"},
                                                                     {TensorOp::expand, "Expand"},
                                                                     {TensorOp::slice, "Slice"}};

std::string attribute(std::string_view name, i64 value) {
  return bytes_field(5, bytes_field(1, name) + integer_field(3, value) + integer_field(20, 2));
}

std::string attribute(std::string_view name, const std::vector<i64>& values) {
  std::string fields = bytes_field(1, name) + integer_field(20, 7);
  for (const i64 value : values) fields += integer_field(8, value);
  return bytes_field(5, fields);
}

std::string window_attributes(const TensorNode& node) {
  const auto each = [&](i64 Sliding::Axis::* member) {
    std::vector<i64> values;
    values.reserve(node.sliding.axes.size());
    for (const Sliding::Axis& axis : node.sliding.axes) values.push_back(axis.*member);
    return values;
  };
  std::vector<i64> pads = each(&Sliding::Axis::before);
  std::ranges::copy(each(&Sliding::Axis::after), std::back_inserter(pads));
  const std::string common = attribute("kernel_shape", each(&Sliding::Axis::size)) +
                             attribute("strides", each(&Sliding::Axis::stride)) +
                             attribute("dilations", each(&Sliding::Axis::dilation)) + attribute("pads", pads);
  if (node.op == TensorOp::convolution) return common + attribute("group", node.sliding.groups);
  return common + attribute("ceil_mode", node.sliding.ceil_mode) +
         (node.op == TensorOp::average_pool ? attribute("count_include_pad", node.sliding.counts_padding) : "");
}

class Exporter {
 public:
  std::string run(const TensorGraph& graph) && {
    for (const TensorPtr& input : graph.inputs) {
      const std::string name = fmt::format("in{}", names_.size());
      fields_ += port_field(11, names_[input.get()] = name, input->dtype, input->dims());
    }
    for (const TensorPtr& node : graph.nodes()) {
      if (!names_.contains(node.get()))
        names_[node.get()] = node->op == TensorOp::constant ? constant(node->value) : operation(*node);
    }
    for (std::size_t index = 0; const TensorGraph::Output& output : graph.outputs) {
      const std::string name = fmt::format("out{}", index++);
      fields_ += node_field("Identity", {names_.at(output.value.get())}, name) +
                 port_field(12, name, output.value->dtype, output.value->dims());
    }
    return integer_field(1, format_version) + bytes_field(7, fields_ + bytes_field(2, "graphynx")) +
           bytes_field(8, integer_field(2, opset));
  }

 private:
  std::string constant(const Tensor& value) {
    std::string name = fmt::format("v{}", count_++);
    std::string tensor = integer_field(2, number_of(value.dtype())) + bytes_field(8, name);
    for (const i64 size : value.dims()) tensor += integer_field(1, size);
    fields_ += bytes_field(5, tensor + bytes_field(9, {static_cast<const char*>(value.data()), value.byte_size()}));
    return name;
  }
  std::string integers(const std::vector<i64>& values) { return constant(Tensor::of({std::ssize(values)}, values)); }

  std::string add(std::string_view op, const std::vector<std::string>& inputs, std::string attributes) {
    std::string name = fmt::format("v{}", count_++);
    fields_ += node_field(op, inputs, name, std::move(attributes));
    return name;
  }

  std::string operation(const TensorNode& node) {
    const auto* entry = std::ranges::find(plain_operators, node.op, &std::pair<TensorOp, std::string_view>::first);
    if (entry == std::end(plain_operators))
      throw PipelineError(fmt::format("`{}` cannot be written as ONNX", to_string(node.op)), "use `runtime: native`");
    std::vector<std::string> inputs;
    inputs.reserve(node.inputs.size());
    for (const TensorPtr& input : node.inputs) inputs.push_back(names_.at(input.get()));
    std::string attributes;
    if (node.op == TensorOp::remainder) attributes = attribute("fmod", 1);
    if (node.op == TensorOp::cast) attributes = attribute("to", number_of(node.dtype));
    if (node.op == TensorOp::concat || node.op == TensorOp::gather) attributes = attribute("axis", node.numbers[0]);
    if (node.op > TensorOp::matmul) attributes = window_attributes(node);
    if (is_reduction(node.op)) {
      inputs.push_back(integers(node.numbers));
      attributes = attribute("noop_with_empty_axes", 1);
    }
    if (node.op == TensorOp::permute && node.input(0).shape.rank() > 1)
      inputs[0] = add("Transpose", inputs, attribute("perm", whole_order_of(node)));
    if (node.op == TensorOp::slice) {
      const auto [start, count] = range_of_slice(node, node.input(0).dims()[node.numbers[0]]);
      const i64 step = count > 1 ? node.numbers[3] : 1;
      for (const i64 number :
           {start, start + count * step < 0 ? INT64_MIN : start + count * step, node.numbers[0], step})
        inputs.push_back(integers({number}));
    } else if (is_view(node.op)) {
      inputs.push_back(integers(node.dims()));
      if (node.op != TensorOp::expand) attributes = attribute("allowzero", 1);
    }
    return add(entry->second, inputs, std::move(attributes));
  }

  std::string fields_;
  std::size_t count_ = 0;
  std::unordered_map<const TensorNode*, std::string> names_;
};

}  // namespace

std::string export_graph(const TensorGraph& graph) { return Exporter().run(graph); }

}  // namespace graphynx::onnx
