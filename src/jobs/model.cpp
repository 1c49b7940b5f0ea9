#include <algorithm>
#include <graphynx/nn/model.hpp>

#include "base/errors.hpp"
#include "io/file.hpp"
#include "models/onnx/import.hpp"
#include "models/onnxruntime/runtime.hpp"
#include "models/torch/runtime.hpp"
#include "models/trees/boosted.hpp"

namespace graphynx::nn {
namespace {

std::shared_ptr<const LoadedModel> with_runtimes(LoadedModel model) {
  if (!model.open_in) {
    model.open_in = [plain = model](ModelRuntime runtime, const ModelOptions& options) {
      if (runtime == ModelRuntime::torch && !options.provider.empty())
        throw PipelineError("libtorch has no `provider`");
      if (runtime == ModelRuntime::torch) return torch::open_graph(plain);
      return (plain.own_runtime == ModelRuntime::onnxruntime ? onnxruntime::open_file : onnxruntime::open_graph)(
          plain, options);
    };
  }
  return std::make_shared<LoadedModel>(std::move(model));
}

// Both kinds are zip files, whose entries' names tell them apart.
LoadedModel import_torch(std::string_view bytes, const std::filesystem::path& path) {
  const auto has = [&](std::string_view entry) { return bytes.rfind(entry) != std::string_view::npos; };
  if (has("/aotinductor/")) return torch::import_archive(path, true);
  if (has("constants.pkl")) return torch::import_archive(path, false);
  throw PipelineError(
      "this archive has no code that libtorch can run, as is so of `torch.save` and `torch.export.save`",
      "save the model with `torch._inductor.aoti_compile_and_package` or `torch.jit.save`, or export it as ONNX");
}

// By its first bytes, whatever its name.
LoadedModel import_file(const std::filesystem::path& path) {
  std::string bytes;
  try {
    bytes = read_whole_file(path);
  } catch (const IoError& error) {
    throw PipelineError("cannot open the model: " + error.message().substr(error.message().rfind(": ") + 2),
                        "check the model's `path`");
  }
  if (bytes.starts_with("PK\3\4")) return import_torch(bytes, path);
  // As an editor may have saved it.
  std::string_view text = std::string_view(bytes).substr(bytes.starts_with("\xEF\xBB\xBF") ? 3 : 0);
  text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
  if (text.starts_with('{')) return import_xgboost(text);
  if (text.starts_with("tree\n") || text.starts_with("tree\r\n")) return import_lightgbm(text);
  if (bytes.starts_with('\x80') || bytes.starts_with("binf"))
    throw PipelineError("this is a pickle or XGBoost's old binary format, which only Python can open",
                        "save XGBoost's and LightGBM's models with `save_model`, and export others as ONNX");
  if (bytes.starts_with("CBM1"))
    throw PipelineError("this is CatBoost's own format", "save the model with `save_model(path, format=\"onnx\")`");
  return import_onnx(bytes, path);
}

}  // namespace

Model::Model(const std::vector<std::pair<std::string, Value>>& outputs) {
  TensorGraph graph;
  for (const auto& [name, value] : outputs) {
    if (std::ranges::count(graph.outputs, name, &TensorGraph::Output::name) != 0)
      throw PipelineError("the model has two outputs named " + quote(name));
    graph.outputs.push_back({name, value.node()});
  }
  if (outputs.empty()) throw PipelineError("the model has no outputs");
  for (const TensorPtr& node : graph.nodes()) {
    if (node->op != TensorOp::input) continue;
    if (std::ranges::count(graph.inputs, node->name, &TensorNode::name) != 0)
      throw PipelineError("the model has two inputs named " + quote(node->name));
    graph.inputs.push_back(node);
  }
  state_ = with_runtimes(model_of(std::move(graph), "a built model"));
}

Model Model::load(const std::filesystem::path& path) {
  try {
    LoadedModel model = import_file(path);
    model.name = path.string();
    model.files.insert(model.files.begin(), path);
    return Model(with_runtimes(std::move(model)));
  } catch (const PipelineError& error) {
    throw PipelineError(path.string() + ": " + error.message(), error.hint());
  }
}

std::vector<std::string> Model::input_names() const {
  std::vector<std::string> names(state_->inputs.size());
  std::ranges::transform(state_->inputs, names.begin(), &LoadedModel::Input::name);
  return names;
}

std::vector<std::string> Model::output_names() const { return state_->outputs; }

std::vector<std::string> Model::feature_names() const { return state_->feature_names; }

std::vector<std::filesystem::path> Model::files() const { return state_->files; }

}  // namespace graphynx::nn
