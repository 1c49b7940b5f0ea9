#include "models/onnx/graph_fields.hpp"

#include "models/onnx/model.hpp"
#include "models/onnx/wire.hpp"

// The numbers are the field numbers of onnx.proto.
namespace graphynx::onnx {

std::string port_field(u64 field, std::string_view name, const DType& type, const std::optional<Dims>& dims) {
  std::string shape;
  for (const i64 size : dims.value_or(Dims())) shape += bytes_field(1, integer_field(1, size));
  const std::string tensor = integer_field(1, number_of(type)) + (dims ? bytes_field(2, shape) : "");
  return bytes_field(field, bytes_field(1, name) + bytes_field(2, bytes_field(1, tensor)));
}

std::string node_field(std::string_view op, const std::vector<std::string>& inputs, std::string_view output,
                       std::string fields) {
  for (const std::string& input : inputs) fields += bytes_field(1, input);
  return bytes_field(1, fields + bytes_field(2, output) + bytes_field(4, op));
}

}  // namespace graphynx::onnx
