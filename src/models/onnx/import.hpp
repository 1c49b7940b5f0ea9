#pragma once

#include "models/ops/loaded_model.hpp"

namespace graphynx {

// Throws PipelineError for a file that is damaged. What we cannot run exactly is refused when the model is traced.
LoadedModel import_onnx(std::string_view bytes, const std::filesystem::path& path);

}  // namespace graphynx
