#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

// The parts of onnx.proto that we read. Views point into the bytes of the file.
namespace graphynx::onnx {

// Any other number of TensorProto.DataType may be held too.
enum class ElementType : std::int64_t { none = 0, f32 = 1, i32 = 6, i64 = 7, boolean = 9, f64 = 11 };

std::string to_string(ElementType type);

// A tensor that is stored in the file. Its elements are decoded, or refused, only when they are asked for.
struct Literal {
  std::string_view name;
  ElementType type = ElementType::none;
  std::vector<std::int64_t> dims;
  bool is_external = false;
  // The elements are in one of these.
  std::string_view raw_data;
  std::vector<float> float_data;
  std::vector<double> double_data;
  std::vector<std::int64_t> integer_data;

  // Converts from any of the named element types.
  std::vector<float> to_floats() const;
  std::vector<std::int64_t> to_integers() const;
};

struct Attribute {
  std::string_view name;
  // Empty for a kind that no op of ours takes, such as a subgraph.
  std::variant<std::monostate, float, std::int64_t, std::string_view, Literal, std::vector<float>,
               std::vector<std::int64_t>>
      value;
};

struct Node {
  std::string_view name;
  // After its domain, unless that is the default one: "Gemm", "ai.onnx.ml.Scaler".
  std::string op;
  // An optional one that is left out has an empty name.
  std::vector<std::string_view> inputs;
  std::vector<std::string_view> outputs;
  std::vector<Attribute> attributes;
};

// An input or output of the model.
struct Port {
  std::string_view name;
  ElementType type = ElementType::none;
  // A dim that is symbolic or unknown is empty.
  std::vector<std::optional<std::int64_t>> dims;
};

struct Model {
  // Of the default domain, which a model need not use.
  std::optional<std::int64_t> opset;
  std::vector<Node> nodes;
  std::vector<Literal> initializers;
  std::vector<Port> inputs;
  std::vector<Port> outputs;
};

Model parse_model(std::string_view bytes);

}  // namespace graphynx::onnx
