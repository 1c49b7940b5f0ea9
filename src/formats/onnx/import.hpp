#pragma once

#include <filesystem>

#include "graph/tensor_graph.hpp"

namespace graphynx {

// Throws PipelineError for a file that is missing or damaged, or that uses what we cannot run exactly.
TensorGraph import_onnx(const std::filesystem::path& path);

}  // namespace graphynx
