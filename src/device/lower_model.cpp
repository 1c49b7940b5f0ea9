#include "device/lower_model.hpp"

#include <algorithm>

#include "core/errors.hpp"
#include "graph/tensor_graph.hpp"

namespace graphynx {
namespace {

constexpr std::pair<TensorOp, Op> elementwise[] = {
    {TensorOp::add, Op::add},
    {TensorOp::subtract, Op::subtract},
    {TensorOp::multiply, Op::multiply},
    {TensorOp::divide, Op::divide},
    {TensorOp::power, Op::power},
    {TensorOp::minimum, Op::minimum},
    {TensorOp::maximum, Op::greatest},
    {TensorOp::negate, Op::negate},
    {TensorOp::abs, Op::abs},
    {TensorOp::sqrt, Op::sqrt},
    {TensorOp::exp, Op::exp},
    {TensorOp::log, Op::log},
    {TensorOp::erf, Op::erf},
    {TensorOp::tanh, Op::tanh},
    {TensorOp::sigmoid, Op::sigmoid},
    {TensorOp::relu, Op::relu},
    {TensorOp::where_positive, Op::select},
};

u32 width_of(const Assembler& code, const Span& span) {
  return span.categories != 0 ? span.categories : code[span.value].width;
}

u32 row_width(const TensorNode& node) { return static_cast<u32>(TensorType{DType::f32, node.shape}.row_width()); }

Value element_of(Assembler& code, const Span& span, u32 index, Kind kind) {
  if (span.categories != 0) {
    const Value is_hot = code.apply(Op::equal, {span.value, code.integer(index + 1)});
    return code.select(is_hot, code.number(kind, 1), code.number(kind, 0));
  }
  return code[span.value].width == 1 ? span.value : code.compute({Code::element, kind, {span.value}, index});
}

class ModelLowering {
 public:
  ModelLowering(const Model& model, bool optimize, Assembler& code, Program& program)
      : model_(model),
        graph_(*model.graph),
        optimize_(optimize),
        code_(code),
        program_(program),
        values_(graph_.nodes().size()),
        readers_(graph_.nodes().size()) {}

  std::vector<Spans> lower(std::vector<Spans> inputs) {
    for (std::size_t i = 0; i < inputs.size(); ++i) values_[graph_.inputs()[i].second] = std::move(inputs[i]);
    for (const Model::Output& output : model_.outputs) readers_[port_of(output)].push_back(outside);
    for (auto id = static_cast<TensorId>(readers_.size()); id-- > 0;) {
      if (readers_[id].empty()) continue;
      for (const TensorId input : graph_[id].inputs) readers_[input].push_back(id);
    }
    for (TensorId id = 0; id < values_.size(); ++id) {
      if (!readers_[id].empty() && values_[id].empty() && graph_[id].op != TensorOp::constant) lower_node(id);
    }
    std::vector<Spans> outputs;
    outputs.reserve(model_.outputs.size());
    for (const Model::Output& output : model_.outputs) outputs.push_back(values_[port_of(output)]);
    return outputs;
  }

 private:
  static constexpr TensorId outside = ~TensorId{0};

  TensorId port_of(const Model::Output& output) const { return graph_.outputs()[output.port].second; }

  void lower_node(TensorId id) {
    const TensorNode& node = graph_[id];
    Spans& result = values_[id];
    if (node.op == TensorOp::matmul) return lower_layer(id);
    if (node.op == TensorOp::reshape || node.op == TensorOp::concat) {
      for (const TensorId input : node.inputs)
        result.insert(result.end(), values_[input].begin(), values_[input].end());
    } else if (node.op == TensorOp::row_sum || node.op == TensorOp::row_max) {
      const u32 step = find_primitive(node.op == TensorOp::row_sum ? Op::add : Op::greatest, {Kind::f32, Kind::f32});
      const Value vector = packed(values_[node.inputs[0]]);
      result = {{code_[vector].width == 1 ? vector : code_.compute({Code::reduce, Kind::f32, {vector}, step})}};
    } else {
      const auto* entry = std::ranges::find(elementwise, node.op, &std::pair<TensorOp, Op>::first);
      ensure(entry != std::end(elementwise), "a tensor op has no lowering");
      std::vector<Value> operands;
      operands.reserve(node.inputs.size());
      for (const TensorId input : node.inputs) operands.push_back(broadcast(input, node));
      if (entry->second == Op::select) operands[0] = code_.apply(Op::less, {code_.number(Kind::f32, 0), operands[0]});
      const Value value = code_.apply(entry->second, std::move(operands));
      result.assign(row_width(node) / code_[value].width, {value});
    }
  }

  Value packed(const Spans& spans) {
    std::vector<Value> values;
    u32 width = 0;
    for (const Span& span : spans) {
      width += width_of(code_, span);
      if (span.categories == 0) values.push_back(span.value);
      for (u32 i = 0; i < span.categories; ++i) values.push_back(element_of(code_, span, i, Kind::f32));
    }
    return values.size() == 1 ? values[0] : code_.compute({Code::pack, Kind::f32, std::move(values), 0, width});
  }

  std::vector<f32> constant_row(const TensorNode& constant, const TensorNode& to) const {
    std::vector<f32> row;
    for (const std::size_t source : broadcast_sources(constant.shape, to.shape))
      row.push_back((*constant.values)[source]);
    return row;
  }

  // One value, either as wide as a row of `to` or of width 1.
  Value broadcast(TensorId id, const TensorNode& to) {
    const TensorNode& from = graph_[id];
    if (from.op == TensorOp::constant) {
      if (from.values->size() == 1) return code_.number(Kind::f32, from.values->front());
      program_.weights.push_back(constant_row(from, to));
      return code_.compute({Code::weights, Kind::f32, {}, program_.weights.size() - 1, row_width(to)});
    }
    if (row_width(from) == 1 || row_width(from) == row_width(to)) return packed(values_[id]);
    Spans spread;
    for (const std::size_t source : broadcast_sources(from.shape, to.shape)) {
      spread.push_back({graphynx::element_of(code_, values_[id], source, Kind::f32)});
    }
    return packed(spread);
  }

  const TensorNode* only_reader(TensorId id, TensorOp op) const {
    const bool has_one = readers_[id].size() == 1 && readers_[id][0] != outside;
    return has_one && graph_[readers_[id][0]].op == op ? &graph_[readers_[id][0]] : nullptr;
  }

  // Takes a following bias and relu into the layer, and returns the node that the layer then computes.
  TensorId absorb_followers(TensorId id, Layer& layer) const {
    if (const TensorNode* sum = only_reader(id, TensorOp::add); sum != nullptr && sum->shape == graph_[id].shape) {
      const TensorNode& other = graph_[sum->inputs[sum->inputs[0] == id ? 1 : 0]];
      if (other.op == TensorOp::constant) {
        layer.bias = constant_row(other, *sum);
        id = readers_[id][0];
      }
    }
    layer.has_relu = only_reader(id, TensorOp::relu) != nullptr;
    return layer.has_relu ? readers_[id][0] : id;
  }

  void lower_layer(TensorId id) {
    const TensorNode& node = graph_[id];
    const std::vector<f32>& matrix = *graph_[node.inputs[1]].values;
    Layer layer;
    layer.outputs = row_width(node);
    layer.bias.assign(layer.outputs, 0);
    // Zero times an infinite weight is NaN, which a lookup would miss.
    const bool may_look_up = optimize_ && std::ranges::all_of(matrix, [](f32 weight) { return std::isfinite(weight); });

    std::vector<Value> arguments;
    std::vector<Value> categories;
    auto rows = matrix.begin();
    for (const Span& span : values_[node.inputs[0]]) {
      const auto end = rows + std::ptrdiff_t{width_of(code_, span)} * layer.outputs;
      if (span.categories != 0 && may_look_up) {
        std::vector<f32>& table = layer.lookups.emplace_back(layer.outputs);
        table.insert(table.end(), rows, end);
        categories.push_back(span.value);
      } else {
        layer.weights.insert(layer.weights.end(), rows, end);
        layer.inputs += width_of(code_, span);
        arguments.push_back(packed({span}));
      }
      rows = end;
    }
    arguments.insert(arguments.end(), categories.begin(), categories.end());
    const TensorId last = absorb_followers(id, layer);
    const Value result =
        code_.compute({Code::dense, Kind::f32, std::move(arguments), program_.layers.size(), layer.outputs});
    program_.layers.push_back(std::move(layer));
    for (values_[id] = {{result}}; id != last; values_[id] = {{result}}) id = readers_[id][0];
  }

  const Model& model_;
  const TensorGraph& graph_;
  bool optimize_;
  Assembler& code_;
  Program& program_;
  std::vector<Spans> values_;
  std::vector<std::vector<TensorId>> readers_;
};

}  // namespace

Value element_of(Assembler& code, const Spans& spans, std::size_t index, Kind kind) {
  for (const Span& span : spans) {
    if (index < width_of(code, span)) return element_of(code, span, static_cast<u32>(index), kind);
    index -= width_of(code, span);
  }
  broken_invariant("an element is past the end of its tensor");
}

std::vector<Value> elements_of(Assembler& code, const Spans& spans, Kind kind) {
  std::vector<Value> elements;
  for (const Span& span : spans) {
    for (u32 i = 0; i < width_of(code, span); ++i) elements.push_back(element_of(code, span, i, kind));
  }
  return elements;
}

std::vector<Spans> lower_model(const Model& model, std::vector<Spans> inputs, bool optimize, Assembler& code,
                               Program& program) {
  code.set_in_model(true);
  std::vector<Spans> outputs = ModelLowering(model, optimize, code, program).lower(std::move(inputs));
  code.set_in_model(false);
  return outputs;
}

}  // namespace graphynx
