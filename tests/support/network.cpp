#include "support/network.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "support/protobuf.hpp"
#include "support/random.hpp"

namespace graphynx::test {
namespace {

// The numbers of the fields are those of onnx.proto.
using protobuf::bytes;
using protobuf::integer;

constexpr int float_type = 1;

std::string node(const std::string& op, const std::vector<std::string>& inputs, const std::string& output) {
  std::string fields;
  for (const std::string& input : inputs) fields += bytes(1, input);
  return bytes(1, fields + bytes(2, output) + bytes(4, op));
}

std::string initializer(const std::string& name, const std::vector<std::size_t>& dims,
                        const std::vector<float>& values) {
  std::string fields;
  for (const std::size_t dim : dims) fields += integer(1, dim);
  const std::string data(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(float));
  return bytes(5, fields + integer(2, float_type) + bytes(8, name) + bytes(9, data));
}

std::string value_info(const std::string& name, std::size_t width) {
  const std::string shape = bytes(1, bytes(2, "N")) + bytes(1, integer(1, width));
  return bytes(1, name) + bytes(2, bytes(1, integer(1, float_type) + bytes(2, shape)));
}

void activate(const std::string& activation, std::vector<double>& values) {
  for (double& value : values) {
    if (activation == "Relu") value = std::max(value, 0.0);
    if (activation == "Tanh") value = std::tanh(value);
    if (activation == "Sigmoid") value = 1 / (1 + std::exp(-value));
    if (activation == "Softmax") value = std::exp(value);
  }
  if (activation != "Softmax") return;
  const double sum = std::accumulate(values.begin(), values.end(), 0.0);
  for (double& value : values) value /= sum;
}

}  // namespace

Network::Network(std::size_t input_width, std::vector<Layer> layers)
    : layers_(std::move(layers)), widths_{{"x", input_width}} {
  Random random(input_width);
  const auto draw = [&](std::size_t count) {
    std::vector<float> values(count);
    for (float& value : values) value = static_cast<float>(random.real() / 2);
    return values;
  };
  for (const Layer& layer : layers_) {
    widths_[layer.name] = layer.width;
    weights_[layer.name] = draw(widths_.at(layer.input) * layer.width);
    biases_[layer.name] = draw(layer.width);
  }
}

std::string Network::onnx(const std::vector<std::string>& outputs) const {
  std::string graph = bytes(2, "network") + bytes(11, value_info("x", widths_.at("x")));
  for (const auto& [name, input, width, activation] : layers_) {
    graph += initializer(name + "_weights", {widths_.at(input), width}, weights_.at(name));
    graph += initializer(name + "_bias", {width}, biases_.at(name));
    graph += node("Gemm", {input, name + "_weights", name + "_bias"}, name + "_sum");
    graph += node(activation, {name + "_sum"}, name);
  }
  for (const std::string& name : outputs) graph += bytes(12, value_info(name, widths_.at(name)));
  const std::string ir_version = integer(1, 8);
  const std::string opset = bytes(8, integer(2, 17));
  return ir_version + bytes(7, graph) + opset;
}

std::map<std::string, std::vector<double>> Network::evaluate(const std::vector<double>& x) const {
  std::map<std::string, std::vector<double>> values{{"x", x}};
  for (const Layer& layer : layers_) {
    const std::vector<double>& input = values.at(layer.input);
    const std::vector<float>& weights = weights_.at(layer.name);
    std::vector<double> sums(biases_.at(layer.name).begin(), biases_.at(layer.name).end());
    for (std::size_t i = 0; i < input.size(); ++i) {
      for (std::size_t j = 0; j < layer.width; ++j) sums[j] += input[i] * weights[i * layer.width + j];
    }
    activate(layer.activation, sums);
    values[layer.name] = sums;
  }
  return values;
}

}  // namespace graphynx::test
