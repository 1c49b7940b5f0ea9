#pragma once

#include <algorithm>
#include <map>
#include <variant>

#include "columns/tensor.hpp"

// The parts of onnx.proto that we read.
namespace graphynx::onnx {

// Of TensorProto.DataType. Empty for one that we do not have.
std::optional<DType> dtype_numbered(i64 number);
i64 number_of(const DType& type);
std::string name_of_type(i64 number);

// A tensor that is stored in the model. One that we cannot hold is refused only if it is used.
struct Literal {
  std::string name;
  std::optional<Tensor> value;
  i64 type = 0;

  const Tensor& tensor() const;
};

struct Attribute {
  std::string name;
  // Empty for a kind that no op of ours takes, such as a subgraph.
  std::variant<std::monostate, f32, i64, std::string, Literal, std::vector<f32>, std::vector<i64>,
               std::vector<std::string>>
      value;
};

struct Node {
  std::string name;
  // After its domain, unless that is the default one: "Gemm", "ai.onnx.ml.Scaler".
  std::string op;
  // An optional one that is left out has an empty name.
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  std::vector<Attribute> attributes;

  bool is_any_of(std::initializer_list<std::string_view> ops) const { return std::ranges::count(ops, op) != 0; }
  // These three take an attribute of another kind for an absent one.
  template <class T>
  const T* find(std::string_view attribute) const {
    const auto found = std::ranges::find(attributes, attribute, &Attribute::name);
    return found != attributes.end() ? std::get_if<T>(&found->value) : nullptr;
  }
  template <class T>
  T get(std::string_view attribute, const T& fallback) const {
    const T* found = find<T>(attribute);
    return found != nullptr ? *found : fallback;
  }
  template <class T>
  std::span<const T> list(std::string_view attribute) const {
    const auto* found = find<std::vector<T>>(attribute);
    return found != nullptr ? std::span(*found) : std::span<const T>();
  }
};

// An input or output of the model.
struct Port {
  std::string name;
  // 0 if it is no tensor.
  i64 type = 0;
  std::optional<Shape> shape;
};

struct Model {
  // Of the default domain.
  i64 opset = 1;
  std::vector<Node> nodes;
  std::vector<Literal> initializers;
  std::vector<Port> inputs;
  std::vector<Port> outputs;
  std::string producer;
  std::map<std::string, std::string> metadata;
  // A subgraph, a function or a contrib operator looks up indices that are no constants.
  bool has_hidden_lookups = false;
  // Those of its external data.
  std::vector<std::filesystem::path> files;
};

// External data is read from beside `path`, and from nowhere else.
Model parse_model(std::string_view bytes, const std::filesystem::path& path);

}  // namespace graphynx::onnx
