#pragma once

#include "models/ops/loaded_model.hpp"

// libtorch, through a module that is loaded at run time. Both throw PipelineError, which says what to do, without it.
namespace graphynx::torch {

// Of TorchScript, or of an AOTInductor package.
LoadedModel import_archive(const std::filesystem::path& path, bool is_package);
// For a model of our own operations.
std::shared_ptr<const ForeignModel> open_graph(const LoadedModel& model);

}  // namespace graphynx::torch
