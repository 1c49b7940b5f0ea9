#pragma once

#include "formats/onnx/call.hpp"

namespace graphynx::onnx {

// Adds a node to the scope's graph as primitive ops, and returns its first output.
Value lower(const Node& node, Scope& scope);

}  // namespace graphynx::onnx
