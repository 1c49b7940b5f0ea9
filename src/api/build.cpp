#include "api/graph_state.hpp"
#include "api/kernel_languages.hpp"
#include "core/errors.hpp"
#include "core/threads.hpp"
#include "formats/csv/inference.hpp"
#include "formats/csv/sniffer.hpp"
#include "formats/onnx/import.hpp"
#include "graph/builder.hpp"
#include "graph/guessed_types.hpp"

namespace graphynx {
namespace {

void check_format(const WriteStep& write) {
  std::filesystem::path name = write.path.filename();
  if (name.extension() == ".gz" || name.extension() == ".zst") name = name.stem();
  for (const char* extension :
       {".parquet", ".arrow", ".feather", ".json", ".jsonl", ".ndjson", ".npy", ".xlsx", ".xz", ".bz2", ".zip"}) {
    if (name.extension() == extension) {
      throw PipelineError(std::string("graphynx cannot write ") + extension + " files",
                          "write .csv or .tsv, plain, .gz or .zst");
    }
  }
  if (write.path.empty()) throw PipelineError("it names no file");
  if (write.path == "-" && !write.options.partition_by.empty())
    throw PipelineError("standard output cannot be partitioned", "give it a folder");
  if (write.options.delimiter == '"' || write.options.delimiter == '\n' || write.options.delimiter == '\r') {
    throw PipelineError("a quote or a line end cannot be the delimiter");
  }
}

}  // namespace

Graph detail::build_script(Script script) {
  for (Step& step : script.steps) {
    in_step(step.label, [&] {
      if (auto* read = std::get_if<ReadStep>(&step.action); read != nullptr && !read->source)
        read->source = std::make_shared<Source>(csv::sniff(*read));
      if (auto* model = std::get_if<ModelStep>(&step.action))
        model->model = std::make_shared<TensorGraph>(import_onnx(model->path));
      if (auto* kernel = std::get_if<KernelStep>(&step.action)) load_code(*kernel);
      if (auto* write = std::get_if<WriteStep>(&step.action); write != nullptr && !write->table) {
        if (!write->options.partition_by.empty() && write->path != "-" && !write->path.has_extension())
          write->path /= "data.csv";
        const bool is_tsv = write->path.extension() == ".tsv" || write->path.stem().extension() == ".tsv";
        write->options.delimiter = write->options.delimiter.value_or(is_tsv ? '\t' : ',');
        check_format(*write);
      }
    });
  }
  try {
    BoundGraph bound = bind_script(script);
    return Graph(std::make_shared<detail::GraphState>(std::move(script), std::move(bound)));
  } catch (const SampleTooSmall&) {
    return Graph(detail::with_settled_types(std::move(script), usable_cores(), {}));
  }
}

std::shared_ptr<const detail::GraphState> detail::with_settled_types(Script script, unsigned threads,
                                                                     const std::stop_token& stop) {
  for (Step& step : script.steps) {
    auto* read = std::get_if<ReadStep>(&step.action);
    if (read == nullptr || read->source->is_settled || !read->source->can_reread()) continue;
    read->source = std::make_shared<Source>(csv::settle_types(*read->source, threads, stop));
  }
  BoundGraph bound = bind_script(script);
  return std::make_shared<GraphState>(std::move(script), std::move(bound));
}

Graph GraphBuilder::build() const { return detail::build_script(resolve(state_->script, {})); }

Graph GraphBuilder::build(std::string_view flow) const { return detail::build_script(resolve(state_->script, flow)); }

Schema Graph::schema(std::string_view flow) const {
  const auto& schemas = state_->bound.schemas;
  if (const auto found = schemas.find(flow); found != schemas.end()) return found->second;
  std::vector<std::string> names;
  names.reserve(schemas.size());
  for (const auto& [name, schema] : schemas) names.push_back(name);
  throw PipelineError("there is no flow " + quote(flow), suggest(flow, names, "flows"));
}

}  // namespace graphynx
