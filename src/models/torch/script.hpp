#pragma once

#include "models/ops/node.hpp"

namespace graphynx::torch {

// A graph with fixed shapes as a TorchScript function, `forward`. It takes the constants and then the inputs.
struct Script {
  std::string source;
  std::vector<Tensor> constants;
};

Script script_of(const TensorGraph& graph);

}  // namespace graphynx::torch
