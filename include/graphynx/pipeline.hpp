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

/// Builds the graph that a pipeline file or a fitted folder describes. Throws PipelineError with the file and line.
GRAPHYNX_API Graph load_pipeline(const std::filesystem::path& file, const PipelineOptions& options = {});

struct FittedFolder {
  FitReport report;
  /// The params that a run of the folder must be given, to say where its input is.
  std::vector<std::string> inputs;
  /// Such as a model that is yet to be put in the folder.
  std::vector<std::string> notes;
};

/// Learns the fitted steps of a pipeline file, and saves it in a folder with their values, with the types of its
/// inputs, and with its side tables and models. `load_pipeline` takes that folder.
GRAPHYNX_API FittedFolder fit_pipeline(const std::filesystem::path& file, const std::filesystem::path& folder,
                                       const PipelineOptions& options, const RunOptions& run_options);

/// The options of a step as a pipeline file has them between braces, such as `skip: 2, decimal: ","`.
GRAPHYNX_API ReadOptions parse_read_options(const std::string& text);
GRAPHYNX_API WriteOptions parse_write_options(const std::string& text);

/// A `read` step for a pipeline file. Options that are as usual are left out.
GRAPHYNX_API std::string read_step_text(const std::filesystem::path& path, const ReadOptions& options);
/// A file for `read: {schema}`, with the types of the columns and how they are spelt.
GRAPHYNX_API std::string schema_text(const ReadOptions& options);

}  // namespace graphynx
