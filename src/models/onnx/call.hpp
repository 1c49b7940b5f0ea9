#pragma once

#include <set>

#include "models/onnx/model.hpp"
#include "models/ops/ops.hpp"

namespace graphynx::onnx {

using nn::Value;

// What a name in the model stands for.
struct Named {
  Named(Value given, std::vector<std::string> texts = {}) : value(std::move(given)), labels(std::move(texts)) {}

  Value value;
  // If there are any, the model has text here, and the value is an index among these.
  std::vector<std::string> labels;
};

struct Scope {
  i64 opset = 0;
  std::unordered_map<std::string, const Literal*> initializers = {};
  std::unordered_map<std::string, Named> values = {};
  // A classifier's scores, before they become probabilities.
  std::optional<Value> margin = {};
};

// One node, as its lowering sees it. It notes what is looked at, so that nothing is ignored by oversight.
class Call {
 public:
  Call(const Node& node, Scope& scope) : node_(node), scope_(scope) {}

  const Node& node() const { return node_; }
  Scope& scope() const { return scope_; }

  bool has_input(std::size_t index) const { return index < node_.inputs.size() && !node_.inputs[index].empty(); }
  const Named& named(std::size_t index);
  Value input(std::size_t index);
  std::optional<Value> optional_input(std::size_t index) {
    return has_input(index) ? std::optional(input(index)) : std::nullopt;
  }
  std::vector<Value> all_inputs();
  // These two take an input that does not depend on the model's own.
  Tensor constant(std::size_t index);
  std::vector<i64> integers(std::size_t index);
  // Older opsets have as an attribute what newer ones have as an input.
  std::optional<std::vector<i64>> integers(std::size_t index, std::string_view or_attribute);

  // Null if it is absent.
  template <class T>
  const T* attribute(std::string_view name) {
    const Attribute* found = find(name);
    if (found != nullptr && !std::holds_alternative<T>(found->value)) refuse(name);
    return found != nullptr ? &std::get<T>(found->value) : nullptr;
  }
  template <class T>
  T get(std::string_view name, const T& fallback = {}) {
    const T* found = attribute<T>(name);
    return found != nullptr ? *found : fallback;
  }
  f32 number(std::string_view name, f32 fallback) { return get(name, fallback); }
  i64 integer(std::string_view name, i64 fallback) { return get(name, fallback); }
  bool flag(std::string_view name, bool fallback = false) { return integer(name, fallback ? 1 : 0) != 0; }
  // The index of its value among the choices, of which the first is the default.
  std::size_t choice(std::string_view name, std::initializer_list<std::string_view> choices);
  // Refuses any value but the default.
  void require_default(std::string_view name, i64 fallback);
  // For an attribute that cannot change the result.
  void ignore(std::string_view name) { find(name); }
  void ignore_input(std::size_t index) { inputs_read_.insert(index); }

  // Outputs but the first, which a lowering returns.
  void give(std::size_t index, Named value) { extras_.emplace(index, std::move(value)); }
  const std::map<std::size_t, Named>& extras() const { return extras_; }

  [[noreturn]] static void refuse(std::string_view attribute);
  void refuse_what_was_not_read() const;

 private:
  const Attribute* find(std::string_view name);

  const Node& node_;
  Scope& scope_;
  std::set<std::size_t> inputs_read_;
  std::set<std::string_view> attributes_read_;
  std::map<std::size_t, Named> extras_;
};

// NaN, and any float that a signed integer of 32 or 64 bits cannot hold, becomes the lowest such integer, as in ONNX
// Runtime on x86. As 0 it would pass for a category.
Value converted(const Value& x, const DType& type);

using Operators = std::map<std::string_view, std::function<Named(Call&)>>;
void add_elementwise_operators(Operators& all);
void add_shape_operators(Operators& all);
void add_layer_operators(Operators& all);
void add_ml_operators(Operators& all);

}  // namespace graphynx::onnx
