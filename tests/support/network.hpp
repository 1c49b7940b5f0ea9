#pragma once

#include <map>
#include <string>
#include <vector>

namespace graphynx::test {

// A network of dense layers with seeded weights. It can be saved as ONNX, and evaluated in f64.
class Network {
 public:
  struct Layer {
    std::string name;
    // An earlier layer, or "x".
    std::string input;
    std::size_t width;
    // "Relu", "Tanh", "Sigmoid", "Softmax" or "Identity".
    std::string activation;
  };

  Network(std::size_t input_width, std::vector<Layer> layers);

  std::string onnx(const std::vector<std::string>& outputs) const;
  // The values of every layer for one row.
  std::map<std::string, std::vector<double>> evaluate(const std::vector<double>& x) const;

 private:
  std::vector<Layer> layers_;
  std::map<std::string, std::size_t> widths_;
  // A row for each input, and a column for each output.
  std::map<std::string, std::vector<float>> weights_;
  std::map<std::string, std::vector<float>> biases_;
};

}  // namespace graphynx::test
