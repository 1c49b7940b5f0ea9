#include "formats/onnx/model.hpp"

#include <fmt/format.h>

#include <array>
#include <cstring>

#include "core/errors.hpp"
#include "formats/onnx/wire.hpp"

// The numbers in the switches are the field numbers of onnx.proto.
namespace graphynx::onnx {
namespace {

bool is_default_domain(std::string_view domain) { return domain.empty() || domain == "ai.onnx"; }

// The field of that number, which is a nested message. An absent one reads as empty, as in protobuf.
std::string_view child(std::string_view message, std::uint64_t number) {
  std::string_view found;
  for_each_field(message, [&](const WireField& field) {
    if (field.number() == number) found = field.bytes();
  });
  return found;
}

Literal parse_tensor(std::string_view message) {
  Literal tensor;
  for_each_field(message, [&](const WireField& field) {
    switch (field.number()) {
      case 1: field.append_to(tensor.dims); break;
      case 2: tensor.type = static_cast<ElementType>(field.integer()); break;
      case 4: field.append_to(tensor.float_data); break;
      case 5:  // int32_data
      case 7: field.append_to(tensor.integer_data); break;
      case 8: tensor.name = field.bytes(); break;
      case 9: tensor.raw_data = field.bytes(); break;
      case 10: field.append_to(tensor.double_data); break;
      case 14: tensor.is_external = field.integer() != 0; break;
      default: break;
    }
  });
  return tensor;
}

Attribute parse_attribute(std::string_view message) {
  Attribute attribute;
  std::int64_t kind = 0;
  std::vector<float> floats;
  std::vector<std::int64_t> integers;
  std::string_view bytes;
  for_each_field(message, [&](const WireField& field) {
    switch (field.number()) {
      case 1: attribute.name = field.bytes(); break;
      case 2:  // f
      case 7: field.append_to(floats); break;
      case 3:  // i
      case 8: field.append_to(integers); break;
      case 4:  // s
      case 5: bytes = field.bytes(); break;
      case 20: kind = field.integer(); break;
      default: break;
    }
  });
  // A writer may leave out a value that is zero.
  switch (kind) {
    case 1: attribute.value = floats.empty() ? 0.0F : floats.back(); break;
    case 2: attribute.value = integers.empty() ? std::int64_t{0} : integers.back(); break;
    case 3: attribute.value = bytes; break;
    case 4: attribute.value = parse_tensor(bytes); break;
    case 6: attribute.value = std::move(floats); break;
    case 7: attribute.value = std::move(integers); break;
    default: break;
  }
  return attribute;
}

Node parse_node(std::string_view message) {
  Node node;
  std::string_view domain;
  for_each_field(message, [&](const WireField& field) {
    switch (field.number()) {
      case 1: node.inputs.push_back(field.bytes()); break;
      case 2: node.outputs.push_back(field.bytes()); break;
      case 3: node.name = field.bytes(); break;
      case 4: node.op = field.bytes(); break;
      case 5: node.attributes.push_back(parse_attribute(field.bytes())); break;
      case 7: domain = field.bytes(); break;
      default: break;
    }
  });
  if (!is_default_domain(domain)) node.op = fmt::format("{}.{}", domain, node.op);
  return node;
}

std::optional<std::int64_t> parse_dim(std::string_view message) {
  std::optional<std::int64_t> size;
  for_each_field(message, [&](const WireField& field) {
    // Some exporters write -1 for an unknown size.
    if (field.number() == 1 && field.integer() >= 0) size = field.integer();
  });
  return size;
}

Port parse_port(std::string_view message) {
  Port port;
  port.name = child(message, 1);
  const std::string_view tensor_type = child(child(message, 2), 1);
  for_each_field(tensor_type, [&](const WireField& field) {
    if (field.number() == 1) port.type = static_cast<ElementType>(field.integer());
  });
  for_each_field(child(tensor_type, 2), [&](const WireField& field) {
    if (field.number() == 1) port.dims.push_back(parse_dim(field.bytes()));
  });
  return port;
}

void parse_graph(std::string_view message, Model& model) {
  for_each_field(message, [&](const WireField& field) {
    switch (field.number()) {
      case 1: model.nodes.push_back(parse_node(field.bytes())); break;
      case 5: model.initializers.push_back(parse_tensor(field.bytes())); break;
      case 11: model.inputs.push_back(parse_port(field.bytes())); break;
      case 12: model.outputs.push_back(parse_port(field.bytes())); break;
      case 15: throw PipelineError("sparse initializers are not supported", "export the weights as dense tensors");
      default: break;
    }
  });
}

void parse_opset(std::string_view message, Model& model) {
  if (!is_default_domain(child(message, 1))) return;
  for_each_field(message, [&](const WireField& field) {
    if (field.number() == 2) model.opset = field.integer();
  });
}

template <typename Wanted, typename Stored, typename Typed>
std::vector<Wanted> decode(const Literal& tensor, const std::vector<Typed>& typed) {
  if (tensor.is_external) {
    throw PipelineError(fmt::format("the tensor {} is stored as external data", quote(tensor.name)),
                        "put the weights in the model's own file: onnx.save(onnx.load(path), path)");
  }
  if (tensor.raw_data.size() % sizeof(Stored) != 0) {
    throw PipelineError(fmt::format("the tensor {} is damaged: its data ends inside an element", quote(tensor.name)));
  }
  std::vector<Wanted> values(typed.begin(), typed.end());
  for (std::size_t at = 0; at < tensor.raw_data.size(); at += sizeof(Stored)) {
    Stored value{};
    std::memcpy(&value, tensor.raw_data.data() + at, sizeof value);
    values.push_back(static_cast<Wanted>(value));
  }
  return values;
}

PipelineError wrong_type(const Literal& tensor, std::string_view wanted) {
  return PipelineError(fmt::format("the tensor {} is {}, not {}", quote(tensor.name), to_string(tensor.type), wanted));
}

}  // namespace

std::string to_string(ElementType type) {
  constexpr std::array names{"not a tensor", "float32", "uint8",     "int8",       "uint16",  "int16",
                             "int32",        "int64",   "string",    "bool",       "float16", "float64",
                             "uint32",       "uint64",  "complex64", "complex128", "bfloat16"};
  const auto index = static_cast<std::size_t>(type);
  return index < names.size() ? names[index] : fmt::format("of element type {}", index);
}

std::vector<float> Literal::to_floats() const {
  switch (type) {
    case ElementType::f32: return decode<float, float>(*this, float_data);
    case ElementType::f64: return decode<float, double>(*this, double_data);
    case ElementType::i32: return decode<float, std::int32_t>(*this, integer_data);
    case ElementType::i64: return decode<float, std::int64_t>(*this, integer_data);
    case ElementType::boolean: return decode<float, std::uint8_t>(*this, integer_data);
    default: throw wrong_type(*this, "float32");
  }
}

std::vector<std::int64_t> Literal::to_integers() const {
  switch (type) {
    case ElementType::i32: return decode<std::int64_t, std::int32_t>(*this, integer_data);
    case ElementType::i64: return decode<std::int64_t, std::int64_t>(*this, integer_data);
    case ElementType::boolean: return decode<std::int64_t, std::uint8_t>(*this, integer_data);
    default: throw wrong_type(*this, "int64");
  }
}

Model parse_model(std::string_view bytes) {
  Model model;
  parse_graph(child(bytes, 7), model);
  bool has_opset = false;
  for_each_field(bytes, [&](const WireField& field) {
    if (field.number() != 8) return;
    parse_opset(field.bytes(), model);
    has_opset = true;
  });
  if (!has_opset || model.outputs.empty()) {
    throw PipelineError("this is not an ONNX model: it lacks an opset or outputs", "check that the file is whole");
  }
  return model;
}

}  // namespace graphynx::onnx
