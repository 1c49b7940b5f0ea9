#include "formats/onnx/call.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/errors.hpp"

namespace graphynx::onnx {

const Value& Call::value(std::size_t index) {
  if (!has_input(index)) throw PipelineError(fmt::format("input {} is missing", index + 1));
  const auto found = scope_->values.find(node_->inputs[index]);
  if (found == scope_->values.end()) {
    throw PipelineError(fmt::format("no earlier node gives its input {}", quote(node_->inputs[index])),
                        "check the model with onnx.checker");
  }
  inputs_read_.insert(index);
  return found->second;
}

Term Call::input(std::size_t index) {
  const auto* literal = std::get_if<Literal>(&value(index));
  if (literal != nullptr && literal->type != ElementType::f32) {
    throw PipelineError(fmt::format("its input {} is {}", quote(node_->inputs[index]), to_string(literal->type)),
                        "only float32 is computed: export the model in that type");
  }
  return input_as_float(index);
}

Term Call::input_as_float(std::size_t index) {
  const Value& given = value(index);
  if (const auto* term = std::get_if<Term>(&given)) return *term;
  const auto& literal = std::get<Literal>(given);
  const Shape shape(std::vector<Dim>(literal.dims.begin(), literal.dims.end()));
  return {scope_->graph, scope_->graph.constant(shape, literal.to_floats())};
}

std::vector<std::int64_t> Call::integers(std::size_t index) {
  if (const auto* literal = std::get_if<Literal>(&value(index))) return literal->to_integers();
  throw PipelineError(fmt::format("its input {} must be a constant of integers", quote(node_->inputs[index])));
}

void Call::require_default(std::string_view name, std::int64_t fallback) {
  if (integer(name, fallback) != fallback) refuse(name);
}

void Call::refuse(std::string_view attribute) {
  throw PipelineError(fmt::format("this value of the attribute {} is not supported", quote(attribute)));
}

void Call::refuse_what_was_not_read() const {
  for (const Attribute& attribute : node_->attributes) {
    if (attributes_read_.contains(attribute.name)) continue;
    throw PipelineError(fmt::format("the attribute {} is not supported", quote(attribute.name)));
  }
  for (std::size_t index = 0; index < node_->inputs.size(); ++index) {
    if (!has_input(index) || inputs_read_.contains(index)) continue;
    throw PipelineError(fmt::format("input {}, {}, is not supported", index + 1, quote(node_->inputs[index])));
  }
}

const Attribute* Call::find(std::string_view name) {
  const auto found = std::ranges::find(node_->attributes, name, &Attribute::name);
  if (found == node_->attributes.end()) return nullptr;
  attributes_read_.insert(found->name);
  return &*found;
}

}  // namespace graphynx::onnx
