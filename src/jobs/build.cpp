#include <algorithm>
#include <graphynx/nn/model.hpp>

#include "base/errors.hpp"
#include "base/threads.hpp"
#include "formats/sources.hpp"
#include "graph/builder.hpp"
#include "graph/freezing.hpp"
#include "graph/frozen_windows.hpp"
#include "graph/guessed_types.hpp"
#include "graph/plain_numbers.hpp"
#include "jobs/graph_state.hpp"
#include "jobs/kernel_languages.hpp"
#include "jobs/write_options.hpp"

namespace graphynx {
namespace {

// A key of JSON may first appear after the sample.
bool may_gain_columns(const Script& script) {
  return std::ranges::any_of(script.steps, [](const Step& step) {
    const auto* read = std::get_if<ReadStep>(&step.action);
    return read != nullptr && read->source->may_gain_columns();
  });
}

BoundGraph bind_as_fitted(const Script& script) {
  BoundGraph bound = bind_script(script);
  check_written_columns(bound.graph);
  apply_plain_numbers(bound.graph);
  rewrite_group_windows(bound.graph, script);
  return bound;
}

// Fitted folders from before groups were frozen must run as they did, so they cannot be refused.
Graph build_with_notes(Script script, const std::stop_token& stop) {
  const auto has_learned = [](const Step& step) {
    const auto* fitted = std::get_if<FittedStep>(&step.action);
    return fitted != nullptr && fitted->options.learned;
  };
  detail::load_script(script, stop);
  if (std::ranges::none_of(script.steps, has_learned)) return detail::build_script(std::move(script), stop);
  for (const StepToFreeze& each : steps_to_freeze(script)) {
    auto* read = std::get_if<ReadStep>(&script.steps[start_of_flow(script, each.step)].action);
    if (read == nullptr) continue;
    const auto source = std::make_shared<Source>(*read->source);
    source->notes.push_back(script.steps[each.step].label.name +
                            " takes its groups from these rows, and not from the training data; fit the pipeline "
                            "again to freeze them, or give the step `frozen: false`");
    read->source = source;
  }
  return detail::build_script(std::move(script), stop);
}

void load_step(Step& step, const std::stop_token& stop) {
  in_step(step.label, [&] {
    if (auto* read = std::get_if<ReadStep>(&step.action); read != nullptr && !read->source)
      read->source = std::make_shared<Source>(sniff_source(*read, stop));
    if (auto* model = std::get_if<ModelStep>(&step.action); model != nullptr && !model->model)
      model->model = nn::Model::load(model->path).state();
    if (auto* kernel = std::get_if<KernelStep>(&step.action)) load_code(*kernel);
    if (auto* write = std::get_if<WriteStep>(&step.action); write != nullptr && !write->table) complete_options(*write);
  });
}

// Only reads of regular files take part. A pipe may wait for ever, and would hold up the error of another read.
void sample_files_in_parallel(Script& script, const std::stop_token& stop) {
  const auto is_file = [](const std::filesystem::path& path) {
    std::error_code unknown;
    return std::filesystem::is_regular_file(path, unknown);
  };
  std::vector<Step*> reads;
  for (Step& step : script.steps) {
    const auto* read = std::get_if<ReadStep>(&step.action);
    if (read != nullptr && !read->source && !read->table && std::ranges::all_of(read->paths, is_file))
      reads.push_back(&step);
  }
  if (reads.size() < 2) return;
  for_each_index(reads.size(), usable_cores(), [&](std::size_t index) { load_step(*reads[index], stop); });
}

}  // namespace

void detail::load_script(Script& script, const std::stop_token& stop) {
  sample_files_in_parallel(script, stop);
  for (Step& step : script.steps) load_step(step, stop);
}

std::optional<Graph> detail::bind_unless_unsettled(Script& script) {
  try {
    BoundGraph bound = bind_as_fitted(script);
    return Graph(std::make_shared<detail::GraphState>(std::move(script), std::move(bound)));
  } catch (const SampleTooSmall&) {
    return {};
  } catch (const PipelineError&) {
    if (!may_gain_columns(script)) throw;
    return {};
  }
}

Graph detail::build_script(Script script, const std::stop_token& stop) {
  load_script(script, stop);
  if (std::optional<Graph> graph = bind_unless_unsettled(script)) return *std::move(graph);
  return Graph(with_settled_types(std::move(script), usable_cores(), stop));
}

std::shared_ptr<const detail::GraphState> detail::with_settled_types(Script script, unsigned threads,
                                                                     const std::stop_token& stop) {
  for (Step& step : script.steps) {
    auto* read = std::get_if<ReadStep>(&step.action);
    if (read == nullptr || read->source->is_settled || !read->source->can_reread()) continue;
    read->source = std::make_shared<Source>(settle_source(*read->source, threads, stop));
  }
  BoundGraph bound = bind_as_fitted(script);
  return std::make_shared<GraphState>(std::move(script), std::move(bound));
}

Graph GraphBuilder::build(const std::stop_token& stop) const {
  return build_with_notes(resolve(state_->script, {}), stop);
}

Graph GraphBuilder::build(std::string_view flow, const std::stop_token& stop) const {
  return build_with_notes(resolve(state_->script, flow), stop);
}

Schema Graph::schema(std::string_view flow) const {
  const auto& schemas = state_->bound.schemas;
  if (const auto found = schemas.find(flow); found != schemas.end()) return found->second;
  std::vector<std::string> names;
  names.reserve(schemas.size());
  for (const auto& [name, schema] : schemas) names.push_back(name);
  throw PipelineError("there is no flow " + quote(flow), suggest(flow, names, "flows"));
}

}  // namespace graphynx
