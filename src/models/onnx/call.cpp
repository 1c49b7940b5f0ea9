#include "models/onnx/call.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/errors.hpp"

namespace graphynx::onnx {

const Named& Call::named(std::size_t index) {
  if (!has_input(index)) throw PipelineError(fmt::format("input {} is missing", index + 1));
  const std::string& name = node_.inputs[index];
  inputs_read_.insert(index);
  if (const auto found = scope_.values.find(name); found != scope_.values.end()) return found->second;
  if (!scope_.initializers.contains(name))
    throw PipelineError(fmt::format("no earlier node gives its input {}", quote(name)),
                        "check the model with onnx.checker");
  return scope_.values.emplace(name, Value(scope_.initializers.at(name)->tensor())).first->second;
}

Value Call::input(std::size_t index) {
  if (!named(index).labels.empty())
    throw PipelineError(fmt::format("its input {} is text", quote(node_.inputs[index])));
  return named(index).value;
}

std::vector<Value> Call::all_inputs() {
  std::vector<Value> all{input(0)};
  while (all.size() < node_.inputs.size()) all.push_back(input(all.size()));
  return all;
}

Tensor Call::constant(std::size_t index) {
  if (const Tensor* known = nn::constant_of(input(index))) return *known;
  throw PipelineError(fmt::format("its input {} is known only at run time", quote(node_.inputs[index])));
}

std::vector<i64> Call::integers(std::size_t index) {
  const Tensor wide = constant(index).to(DType::i64);
  return {wide.values<i64>().begin(), wide.values<i64>().end()};
}

std::optional<std::vector<i64>> Call::integers(std::size_t index, std::string_view or_attribute) {
  if (has_input(index)) return integers(index);
  const auto* given = attribute<std::vector<i64>>(or_attribute);
  return given != nullptr ? std::optional(*given) : std::nullopt;
}

std::size_t Call::choice(std::string_view name, std::initializer_list<std::string_view> choices) {
  const auto* found = std::ranges::find(choices, get(name, std::string(*choices.begin())));
  if (found == choices.end()) refuse(name);
  return found - choices.begin();
}

void Call::require_default(std::string_view name, i64 fallback) {
  if (integer(name, fallback) != fallback) refuse(name);
}

void Call::refuse(std::string_view attribute) {
  throw PipelineError(fmt::format("this value of the attribute {} is not supported", quote(attribute)));
}

void Call::refuse_what_was_not_read() const {
  for (const Attribute& attribute : node_.attributes) {
    if (attributes_read_.contains(attribute.name)) continue;
    throw PipelineError(fmt::format("the attribute {} is not supported", quote(attribute.name)));
  }
  for (std::size_t index = 0; index < node_.inputs.size(); ++index) {
    if (!has_input(index) || inputs_read_.contains(index)) continue;
    throw PipelineError(fmt::format("input {}, {}, is not supported", index + 1, quote(node_.inputs[index])));
  }
}

const Attribute* Call::find(std::string_view name) {
  const auto found = std::ranges::find(node_.attributes, name, &Attribute::name);
  if (found == node_.attributes.end()) return nullptr;
  attributes_read_.insert(found->name);
  return &*found;
}

}  // namespace graphynx::onnx
