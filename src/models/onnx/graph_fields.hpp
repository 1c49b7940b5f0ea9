#pragma once

#include "columns/tensor.hpp"

// Each gives one field of a GraphProto.
namespace graphynx::onnx {

// `field` is 11 for an input, 12 for an output and 13 for any other value.
std::string port_field(u64 field, std::string_view name, const DType& type, const std::optional<Dims>& dims);
// `fields` are its attributes.
std::string node_field(std::string_view op, const std::vector<std::string>& inputs, std::string_view output,
                       std::string fields = {});

}  // namespace graphynx::onnx
