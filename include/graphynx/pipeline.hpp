#pragma once

#include <filesystem>
#include <graphynx/graph.hpp>
#include <map>
#include <string>

namespace graphynx {

struct PipelineOptions {
  /// Values for the file's `params`. A relative path given here is relative to the working directory.
  std::map<std::string, std::string> params = {};
  /// Builds only this flow: see `GraphBuilder::build`.
  std::string flow = {};
};

/// Builds the graph that a pipeline file describes. Throws PipelineError with the file and line.
GRAPHYNX_API Graph load_pipeline(const std::filesystem::path& file, const PipelineOptions& options = {});

}  // namespace graphynx
