#pragma once

#include <filesystem>
#include <graphynx/arrow.hpp>
#include <graphynx/graph.hpp>
#include <map>
#include <string>

namespace graphynx {

struct PipelineOptions {
  /// Values for the file's `params`. A relative path given here is relative to the working directory.
  std::map<std::string, std::string> params = {};
  /// Builds only this flow: see `GraphBuilder::build`.
  std::string flow = {};
  /// Rows in memory, for each `input` of that name and each `read` whose path is that name.
  std::map<std::string, ArrowInput> tables = {};
  /// For the `call` steps.
  std::map<std::string, BatchFunction> functions = {};
  /// A param with no value is then no error until a step needs its file, which a `Scorer` or a fit may never do.
  bool allows_unset_params = false;
};

/// A pipeline file, or one value in it.
struct PipelineItem {
  enum class Kind : std::uint8_t { empty, scalar, list, map };

  Kind kind = Kind::empty;
  /// Its key in a map.
  std::string key = {};
  /// Of a scalar, with any `${name}` still in it.
  std::string text = {};
  std::vector<PipelineItem> children = {};
  /// For messages, such as "job.yaml:12". If empty, it is that of its parent.
  std::string location = {};
};

/// From YAML and back. Nothing but the syntax is checked.
GRAPHYNX_API PipelineItem read_pipeline(const std::filesystem::path& file);
GRAPHYNX_API std::string pipeline_text(const PipelineItem& root);

/// The steps of a pipeline file or a fitted folder, to add to or to give to a `Scorer`. `options.flow` is not used.
GRAPHYNX_API GraphBuilder load_steps(const std::filesystem::path& file, const PipelineOptions& options = {});
/// Here paths are relative to the working directory.
GRAPHYNX_API GraphBuilder load_steps(const PipelineItem& root, const PipelineOptions& options = {});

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
/// The same for a pipeline in memory. `fit` learns from its steps, here or elsewhere.
GRAPHYNX_API FittedFolder fit_pipeline(const PipelineItem& root, const std::filesystem::path& folder,
                                       const PipelineOptions& options,
                                       const std::function<FitReport(GraphBuilder&)>& fit, bool sync = true);

/// The options of a step as a pipeline file has them between braces, such as `skip: 2, decimal: ","`.
GRAPHYNX_API ReadOptions parse_read_options(const std::string& text);
GRAPHYNX_API WriteOptions parse_write_options(const std::string& text);

/// A `read` step for a pipeline file. Options that are as usual are left out.
GRAPHYNX_API std::string read_step_text(const std::filesystem::path& path, const ReadOptions& options);
/// A file for `read: {schema}`, with the types of the columns and how they are spelt.
GRAPHYNX_API std::string schema_text(const ReadOptions& options);

}  // namespace graphynx
