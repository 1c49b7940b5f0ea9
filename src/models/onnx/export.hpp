#pragma once

#include "models/ops/node.hpp"

namespace graphynx::onnx {

// Of a graph with fixed shapes. Its inputs are named `in0`, `in1`, ... and its outputs `out0`, `out1`, ...
std::string export_graph(const TensorGraph& graph);

}  // namespace graphynx::onnx
