#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <graphynx/nn/model.hpp>
#include <graphynx/run.hpp>

#include "base/errors.hpp"
#include "base/threads.hpp"
#include "jobs/registry.hpp"
#include "models/tensor_plans/model_runs.hpp"
#include "models/tensor_plans/tensor_columns.hpp"

namespace graphynx::nn {
namespace {

constexpr std::size_t most_kept_shapes = 64;

Tensor with_labels(const Tensor& indices, const std::vector<std::string>& labels) {
  if (labels.empty() || indices.dtype() == DType::text) return indices;
  Tensor texts(DType::text, indices.dims());
  std::ranges::transform(indices.values<i64>(), texts.texts().begin(), [&](i64 index) { return labels.at(index); });
  return texts;
}

Tensor exponential_of(const Tensor& logarithms) {
  Tensor wide(DType::f64, logarithms.dims());
  const Tensor given = logarithms.to(DType::f64);
  std::ranges::transform(given.values<f64>(), wide.values<f64>().begin(), [](f64 each) { return std::exp(each); });
  return wide.to(logarithms.dtype());
}

}  // namespace

// How inputs of one set of shapes are run.
struct Route {
  std::shared_ptr<const Engine> engine;
  std::string device;
  // Set if its rows are apart, and so can be spread over threads or cut to fit a device.
  std::shared_ptr<const BoundModel> by_rows;
  std::shared_ptr<ModelRuns> runs;
  // Trees run only as a step of a graph.
  std::optional<Plan> as_table;
};

class Runner::State {
 public:
  State(const Model& model, RunnerOptions options)
      : handle_(model), model_(model.state()), options_(std::move(options)) {
    if (options_.device != "auto") options_.device = full_device_name(options_.device);
    if (options_.threads == 0) options_.threads = usable_cores();
    if (options_.outputs.empty()) options_.outputs = model_->outputs;
    for (const std::string& name : model_->outputs.empty() ? std::vector<std::string>() : options_.outputs) {
      if (std::ranges::count(model_->outputs, name) == 0)
        throw PipelineError("the model has no output " + quote(name),
                            suggest(name, model_->outputs, "model's outputs"));
    }
  }

  std::vector<Tensor> in_order(const Tensors& given) const {
    std::vector<Tensor> inputs;
    const std::vector<std::string> names = handle_.input_names();
    for (const auto& [name, tensor] : given) {
      if (names.empty()) inputs.push_back(tensor);
      if (!names.empty() && std::ranges::count(names, name) == 0)
        throw PipelineError("the model has no input " + quote(name), suggest(name, names, "model's inputs"));
    }
    for (const auto& [name, dtype, shape, elements] : model_->inputs) {
      if (!given.contains(name)) throw PipelineError("nothing is given for the model's input " + quote(name));
      const Tensor& tensor = given.at(name);
      std::vector<Dim> dims = shape.value_or(tensor.shape()).dims();
      std::ranges::replace_if(dims, &Dim::is_symbolic, Dim::dynamic());
      if (!holds_all_values_of(dtype.value_or(tensor.dtype()), tensor.dtype()) ||
          !Shape(dims).compatible_with(tensor.shape()))
        throw PipelineError(fmt::format(
            "the model's input {} is {}{}, but is given {}{}", quote(name), dtype.value_or(tensor.dtype()).name(),
            shape.value_or(tensor.shape()).to_string(), tensor.dtype().name(), tensor.shape().to_string()));
      inputs.push_back(tensor.to(dtype.value_or(tensor.dtype())));
    }
    return inputs;
  }

  std::shared_ptr<const Route> route_for(std::span<const Tensor> inputs) {
    std::string key;
    for (const Tensor& input : inputs) key += input.dtype().name() + input.shape().to_string();
    const std::scoped_lock lock(mutex_);
    if (!routes_.contains(key)) {
      if (routes_.size() == most_kept_shapes) routes_.clear();
      routes_.emplace(key, std::make_shared<Route>(make_route(inputs)));
    }
    return routes_.at(key);
  }

  Tensors run(std::span<const Tensor> inputs) {
    const std::shared_ptr<const Route> route = route_for(inputs);
    Traffic traffic;
    Tensors results;
    if (options_.outputs.empty()) {
      for (auto& [name, tensor] : route->runs->run_named(inputs, options_.threads, traffic))
        results[name] = std::move(tensor);
      return results;
    }
    const std::vector<Tensor> outputs =
        route->as_table  ? run_as_table(*route, inputs)
        : route->by_rows ? route->runs->run_in_tiles(*route->by_rows, inputs, options_.threads, traffic)
                         : route->runs->run_whole(inputs, options_.threads, traffic);
    const std::optional<TensorGraph>& graph = route->engine->graph;
    for (std::size_t i = 0; i < outputs.size(); ++i)
      results[options_.outputs[i]] = graph ? with_labels(outputs[i], graph->outputs[i].labels) : outputs[i];
    // A model step has done this for a table.
    for (const LoadedModel::Alias& alias : model_->aliases) {
      if (alias.is_exponential && !route->as_table && results.contains(alias.name))
        results[alias.name] = exponential_of(results.at(alias.name));
    }
    return results;
  }

 private:
  ModelOptions model_options() const {
    return {.runtime = options_.runtime,
            .precision = options_.precision,
            .provider = options_.provider,
            .provider_options = options_.provider_options};
  }

  static std::vector<TensorType> row_types(std::span<const Tensor> inputs) {
    std::vector<TensorType> types;
    for (const Tensor& input : inputs) {
      if (input.dims().empty() || input.dims()[0] != inputs[0].dims()[0] || input.size() == 0) return {};
      std::vector<Dim> dims = input.shape().dims();
      dims[0] = Dim::rows();
      types.push_back({input.dtype(), Shape(std::move(dims))});
    }
    return types;
  }

  Plan plan_as_table(const std::vector<TensorType>& types, const std::string& device) const {
    ModelOptions options = model_options();
    // A tensor can hold only codes of categories that the file does not have.
    const auto is_absent = [](const CategoryList& list) { return list.flaw == CategoryList::Flaw::not_stored; };
    if (std::ranges::all_of(model_->category_lists, is_absent)) options.categorical.emplace();
    Schema schema;
    std::vector<std::string> columns;
    for (const TensorType& type : types) {
      const std::string& name = model_->inputs[schema.size()].name;
      const Dims dims = dims_for(type, 1);
      options.shapes.emplace_back(name, Dims(dims.begin() + 1, dims.end()));
      options.inputs.emplace_back(name, fmt::format("in{}", schema.size()));
      schema.push_back({options.inputs.back().second, type.row_width() == 1 ? TensorType::column(type.dtype) : type});
    }
    for (const std::string& name : options_.outputs)
      options.outputs.emplace_back(name, columns.emplace_back(fmt::format("out{}", columns.size())));
    GraphBuilder builder;
    builder.input("rows", std::move(schema))
        .model(handle_, std::move(options))
        .on(device)
        .select(columns)
        .on("cpu")
        .output("rows");
    return Plan(builder.build(), {.device = "cpu", .strict = true, .threads = options_.threads});
  }

  std::vector<Tensor> run_as_table(const Route& route, std::span<const Tensor> inputs) const {
    Tables tables;
    Table& table = tables["rows"];
    table.rows = inputs[0].dims()[0];
    for (const Tensor& input : inputs) table.columns.push_back(column_of(input, table.rows));
    const Report report = route.as_table->run(tables);
    std::vector<Tensor> outputs;
    for (const Column& column : report.tables.at("rows").columns) {
      const Tensor view = tensor_of(column, route.engine->graph->outputs[outputs.size()].value->dims());
      copy_elements(outputs.emplace_back(uninitialized_tensor(view.dtype(), view.dims())), 0, view, 0, view.size());
    }
    return outputs;
  }

  // A model that mixes its rows is simply run whole.
  std::shared_ptr<const BoundModel> bound_by_rows(const std::vector<TensorType>& types) {
    std::string key;
    for (const TensorType& type : types) key += type.dtype.name() + type.shape.to_string();
    if (bound_.size() == most_kept_shapes) bound_.clear();
    const auto [entry, is_new] = bound_.try_emplace(key);
    ModelOptions options = model_options();
    options.runtime = ModelRuntime::native;
    try {
      if (is_new) entry->second = std::make_shared<BoundModel>(model_, options, options_.outputs, types);
    } catch (const PipelineError&) {
      return nullptr;
    }
    return entry->second && !entry->second->fixed_rows ? entry->second : nullptr;
  }

  Route make_route(std::span<const Tensor> inputs) {
    std::vector<Shape> shapes(inputs.size());
    std::ranges::transform(inputs, shapes.begin(), &Tensor::shape);
    Route route{foreign_ ? foreign_ : std::make_shared<Engine>(model_, model_options(), options_.outputs, shapes),
                {},
                {},
                {},
                {}};
    if (route.engine->foreign) foreign_ = route.engine;
    const std::vector<TensorType> types = route.engine->graph ? row_types(inputs) : std::vector<TensorType>();
    const bool is_automatic = options_.device == "auto";
    route.device = is_automatic ? first_gpu().value_or(std::string(host_device)) : options_.device;
    if (!types.empty() && has_trees(*route.engine->graph)) {
      route.as_table = plan_as_table(types, route.device);
      return route;
    }
    // Below that, all threads do better on each operation in turn.
    if (!types.empty() && inputs[0].dims()[0] >= 8 * i64{route.device == host_device ? options_.threads : 1})
      route.by_rows = bound_by_rows(types);
    const std::shared_ptr<const Engine> engine = route.by_rows ? route.by_rows->engine : route.engine;
    if (is_automatic && !support_for(*engine, route.device, *open_device(route.device))) route.device = host_device;
    Device& device = *open_device(route.device);
    if (const Support support = support_for(*engine, route.device, device); !support)
      throw DeviceError(fmt::format("{} cannot run {}: {}", route.device, model_->name, support.reason()));
    route.runs = route.by_rows
                     ? std::shared_ptr<ModelRuns>(route.by_rows, &runs_of(*route.by_rows, route.device, device))
                     : std::make_shared<ModelRuns>(engine, route.device, device);
    return route;
  }

  Model handle_;
  std::shared_ptr<const LoadedModel> model_;
  RunnerOptions options_;
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<const Route>> routes_;
  std::map<std::string, std::shared_ptr<const BoundModel>> bound_;
  // Another runtime takes any shapes, and is opened once.
  std::shared_ptr<const Engine> foreign_;
};

Runner::Runner(const Model& model, RunnerOptions options)
    : state_(std::make_shared<State>(model, std::move(options))) {}

Tensors Runner::run(const Tensors& inputs) const { return state_->run(state_->in_order(inputs)); }

std::string Runner::explain(const Tensors& inputs) const {
  const std::shared_ptr<const Route> route = state_->route_for(state_->in_order(inputs));
  return fmt::format("on {}, {}", route->device, route->engine->describe());
}

}  // namespace graphynx::nn
