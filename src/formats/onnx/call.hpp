#pragma once

#include <set>
#include <unordered_map>

#include "formats/onnx/model.hpp"
#include "formats/onnx/term.hpp"

namespace graphynx::onnx {

// What a name in the model stands for. A literal may be a list of axes, so it enters the graph only as an operand.
using Value = std::variant<Term, Literal>;

struct Scope {
  TensorGraph graph;
  std::unordered_map<std::string_view, Value> values;
  std::int64_t opset = 0;
  // The model was exported for one row, so a leading 1 in the shapes that it spells out means `rows`.
  bool batch_of_one = false;
};

// One node, as its lowering sees it. It notes what is looked at, so that nothing is ignored by oversight.
class Call {
 public:
  Call(const Node& node, Scope& scope) : node_(&node), scope_(&scope) {}

  const Node& node() const { return *node_; }
  const Scope& scope() const { return *scope_; }

  bool has_input(std::size_t index) const { return index < node_->inputs.size() && !node_->inputs[index].empty(); }
  const Value& value(std::size_t index);
  // An input that must be f32.
  Term input(std::size_t index);
  // An input that may also be a constant of another type.
  Term input_as_float(std::size_t index);
  // An input that must be a constant of integers.
  std::vector<std::int64_t> integers(std::size_t index);

  template <typename T>
  std::optional<T> attribute(std::string_view name) {
    const Attribute* found = find(name);
    if (found == nullptr) return std::nullopt;
    if (!std::holds_alternative<T>(found->value)) refuse(name);
    return std::get<T>(found->value);
  }
  float number(std::string_view name, float fallback) { return attribute<float>(name).value_or(fallback); }
  std::int64_t integer(std::string_view name, std::int64_t fallback) {
    return attribute<std::int64_t>(name).value_or(fallback);
  }
  // Refuses any value but the default.
  void require_default(std::string_view name, std::int64_t fallback);
  // For an attribute that cannot change the result.
  void ignore(std::string_view name) { find(name); }

  [[noreturn]] static void refuse(std::string_view attribute);
  void refuse_what_was_not_read() const;

 private:
  const Attribute* find(std::string_view name);

  const Node* node_;
  Scope* scope_;
  std::set<std::size_t> inputs_read_;
  std::set<std::string_view> attributes_read_;
};

}  // namespace graphynx::onnx
