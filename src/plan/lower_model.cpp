#include "plan/lower_model.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "graph/bound_model.hpp"
#include "models/ops/elementwise.hpp"
#include "models/ops/fold.hpp"
#include "models/ops/forest.hpp"
#include "models/ops/strided.hpp"

namespace graphynx {
namespace {

u32 width_of(const Assembler& code, const Span& span) {
  return span.categories != 0 ? span.categories : code[span.value].width;
}

Value element_of(Assembler& code, const Span& span, u32 index, Kind kind) {
  if (span.categories != 0) {
    const Value is_hot = code.apply(Op::equal, {span.value, code.integer(index + 1)});
    return code.select(is_hot, code.number(kind, 1), code.number(kind, 0));
  }
  return code[span.value].width == 1 ? span.value : code.compute({Code::element, kind, {span.value}, index});
}

bool counts_up(std::span<const i64> places, i64 count) {
  for (i64 next = 0; const i64 place : places) {
    if (place != next++) return false;
  }
  return std::ssize(places) == count;
}

// Each node of the graph for one row becomes the list of its elements.
class ModelLowering {
 public:
  ModelLowering(const Model& model, bool optimize, Assembler& code, Program& program)
      : model_(model), graph_{model.bound->fused->inputs, {}}, optimize_(optimize), code_(code), program_(program) {
    for (const Model::Output& output : model.outputs)
      graph_.outputs.push_back(model.bound->fused->outputs[output.port]);
    readers_ = readers_in(graph_);
  }

  std::vector<Spans> lower(std::vector<Spans> inputs) {
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      const DType& given = model_.inputs[i]->type;
      const DType& wanted = graph_.inputs[i]->dtype;
      if (given != wanted) inputs[i] = {{lower_cast(code_, packed(inputs[i], kind_of(given)), given, wanted)}};
      values_[graph_.inputs[i].get()] = std::move(inputs[i]);
    }
    for (const TensorPtr& node : graph_.nodes()) {
      if (!values_.contains(node.get()) && !fold_if_constant(*node)) lower_node(*node);
    }
    std::vector<Spans> outputs;
    for (const TensorGraph::Output& output : graph_.outputs) {
      const DType& type = output.value->dtype;
      Spans& spans = outputs.emplace_back(spans_of(*output.value));
      if (type == DType::f16 || type == DType::bf16)
        spans = {{lower_cast(code_, packed(spans, Kind::f32), DType::f32, type)}};
    }
    return outputs;
  }

 private:
  bool fold_if_constant(const TensorNode& node) {
    std::vector<Tensor> operands;
    for (const TensorPtr& input : node.inputs) {
      if (!constants_.contains(input.get())) return false;
      operands.push_back(constants_.at(input.get()));
    }
    constants_[&node] = node.op == TensorOp::constant ? node.value : fold(node, operands);
    return true;
  }

  const Spans& spans_of(const TensorNode& node) {
    const auto [entry, is_new] = values_.try_emplace(&node);
    for (std::size_t i = 0; is_new && i < constants_.at(&node).size(); ++i)
      entry->second.push_back({code_.constant(kind_of(node.dtype), {word_at(constants_.at(&node), i)})});
    return entry->second;
  }

  Spans picked(const Spans& spans, std::span<const i64> places, Kind kind) {
    i64 width = 0;
    for (const Span& span : spans) width += width_of(code_, span);
    if (counts_up(places, width)) return spans;
    const std::vector<Value> elements = elements_of(code_, spans, kind);
    Spans chosen;
    for (const i64 place : places) chosen.push_back({elements[place]});
    return chosen;
  }

  Value packed(const Spans& spans, Kind kind) {
    std::vector<Value> values;
    u32 width = 0;
    for (const Span& span : spans) {
      width += width_of(code_, span);
      if (span.categories == 0) values.push_back(span.value);
      for (u32 i = 0; i < span.categories; ++i) values.push_back(element_of(code_, span, i, kind));
    }
    return values.size() == 1 ? values[0] : code_.compute({Code::pack, kind, std::move(values), 0, width});
  }

  void lower_node(const TensorNode& node) {
    if (node.op == TensorOp::matmul) return lower_layers(node);
    const Kind kind = kind_of(node.dtype);
    Spans result;
    if (is_elementwise(node.op)) {
      std::vector<Value> operands;
      operands.reserve(node.inputs.size());
      for (const TensorPtr& input : node.inputs) operands.push_back(broadcast(*input, node));
      const Value value = lower_elementwise(code_, node, std::move(operands));
      result.assign(node.count() / code_[value].width, {value});
    } else if (is_reduction(node.op)) {
      const std::vector<i64> places = reduced_places(node);
      const std::size_t each = places.size() / node.count();
      for (std::size_t first = 0; first < places.size(); first += each) {
        const Value vector =
            packed(picked(spans_of(node.input(0)), std::span(places).subspan(first, each), kind), kind);
        result.push_back({each == 1
                              ? vector
                              : code_.compute({Code::reduce, kind, {vector}, step_of(node.op, node.dtype).primitive})});
      }
    } else if (node.op == TensorOp::forest) {
      result = {{lower_forest(node)}};
    } else if (node.op == TensorOp::gather) {
      result = lower_gather(node);
    } else {
      for (const TensorPtr& input : node.inputs) std::ranges::copy(spans_of(*input), std::back_inserter(result));
      result = picked(result, sources_of(node), kind);
    }
    values_[&node] = std::move(result);
  }

  Spans lower_gather(const TensorNode& node) {
    const Kind kind = kind_of(node.dtype);
    const TensorNode& indices = node.input(1);
    if (constants_.contains(&indices))
      return picked(spans_of(node.input(0)), sources_of(node, constants_.at(&indices)), kind);
    const std::vector<Value> data = elements_of(code_, spans_of(node.input(0)), kind);
    const std::vector<Value> chosen = elements_of(code_, spans_of(indices), Kind::i64);
    const i64 size = node.input(0).shape[node.numbers[0]].size();
    const i64 inner = Strided::row_major(node.input(0).dims()).strides[node.numbers[0]];
    Spans result;
    for (const i64 first : sources_of(node, Tensor(DType::i64, indices.dims()))) {
      const Value index = chosen[result.size() / inner % chosen.size()];
      Value value = data[first];
      for (i64 i = 1; i < size; ++i)
        value = code_.select(code_.apply(Op::equal, {index, code_.integer(i)}), data[first + i * inner], value);
      result.push_back({value});
    }
    return result;
  }

  Value lower_forest(const TensorNode& node) {
    const TensorNode& x = node.input(0);
    std::vector<Value> ranks;
    for (const u32 feature : node.forest->features) {
      const Value element = graphynx::element_of(code_, spans_of(x), feature, kind_of(x.dtype));
      ranks.push_back(code_.apply(Op::rank, {lower_cast(code_, element, x.dtype, DType::f64)}));
    }
    program_.forests.push_back(node.forest);
    return code_.compute(
        {Code::forest, kind_of(node.dtype), std::move(ranks), program_.forests.size() - 1, node.forest->outputs});
  }

  std::vector<f32> floats_of(const TensorNode& constant, const TensorNode& to) const {
    const Tensor floats = constants_.at(&constant).to(DType::f32);
    std::vector<f32> row;
    for (const i64 place : Strided::row_major(constant.dims()).broadcast_to(to.dims()).places())
      row.push_back(floats.values<f32>()[place]);
    return row;
  }

  // One value, either as wide as `to` or of width 1.
  Value broadcast(const TensorNode& from, const TensorNode& to) {
    const Kind kind = kind_of(from.dtype);
    if (from.count() == 1) return packed(spans_of(from), kind);
    if (!constants_.contains(&from) || kind != Kind::f32)
      return packed(picked(spans_of(from), Strided::row_major(from.dims()).broadcast_to(to.dims()).places(), kind),
                    kind);
    program_.weights.push_back(floats_of(from, to));
    return code_.compute({Code::weights, kind, {}, program_.weights.size() - 1, static_cast<u32>(to.count())});
  }

  const TensorNode* only_reader(const TensorNode& node, TensorOp op) const {
    const std::vector<const TensorNode*>& readers = readers_.at(&node);
    return readers.size() == 1 && readers[0] != nullptr && readers[0]->op == op ? readers[0] : nullptr;
  }

  // Takes a following bias and relu into the layer, and returns the node that the layer then computes.
  const TensorNode& absorb_followers(const TensorNode& product, Layer& layer) {
    const TensorNode* last = &product;
    if (const TensorNode* sum = only_reader(product, TensorOp::add); sum != nullptr && sum->shape == product.shape) {
      const TensorNode& other = sum->input(&sum->input(0) == &product ? 1 : 0);
      if (other.op == TensorOp::constant && fold_if_constant(other)) {
        layer.bias = floats_of(other, *sum);
        last = sum;
      }
    }
    const TensorNode* relu = only_reader(*last, TensorOp::relu);
    layer.has_relu = relu != nullptr;
    return relu != nullptr ? *relu : *last;
  }

  // One for each row of the left matrix.
  void lower_layers(const TensorNode& node) {
    const std::vector<f32> matrix = floats_of(node.input(1), node.input(1));
    const Dims dims = node.input(1).dims();
    const i64 count = node.count() / dims[1];
    Layer common{.outputs = static_cast<u32>(dims[1]), .bias = std::vector<f32>(dims[1])};
    const TensorNode& last = count == 1 ? absorb_followers(node, common) : node;
    Spans result;
    for (i64 row = 0; row < count; ++row) {
      const std::vector<i64> places = Strided{{dims[0]}, {1}, row * dims[0]}.places();
      result.push_back({lower_layer(common, picked(spans_of(node.input(0)), places, Kind::f32), matrix)});
    }
    for (const TensorNode* each = &node; each != &last; each = readers_.at(each)[0]) values_[each] = result;
    values_[&last] = std::move(result);
  }

  Value lower_layer(Layer layer, const Spans& inputs, const std::vector<f32>& matrix) {
    // Zero times an infinite weight is NaN, which a lookup would miss.
    const bool may_look_up = optimize_ && std::ranges::all_of(matrix, [](f32 weight) { return std::isfinite(weight); });
    std::vector<Value> arguments;
    std::vector<Value> categories;
    auto rows = matrix.begin();
    for (const Span& span : inputs) {
      const auto end = rows + std::ptrdiff_t{width_of(code_, span)} * layer.outputs;
      if (span.categories != 0 && may_look_up) {
        std::vector<f32>& table = layer.lookups.emplace_back(layer.outputs);
        table.insert(table.end(), rows, end);
        categories.push_back(span.value);
      } else {
        layer.weights.insert(layer.weights.end(), rows, end);
        layer.inputs += width_of(code_, span);
        arguments.push_back(packed({span}, Kind::f32));
      }
      rows = end;
    }
    arguments.insert(arguments.end(), categories.begin(), categories.end());
    const u32 outputs = program_.layers.emplace_back(std::move(layer)).outputs;
    return code_.compute({Code::dense, Kind::f32, std::move(arguments), program_.layers.size() - 1, outputs});
  }

  const Model& model_;
  TensorGraph graph_;
  bool optimize_;
  Assembler& code_;
  Program& program_;
  std::unordered_map<const TensorNode*, Spans> values_;
  std::unordered_map<const TensorNode*, Tensor> constants_;
  std::unordered_map<const TensorNode*, std::vector<const TensorNode*>> readers_;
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
