#include "models/tensor_plans/model_runs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "base/errors.hpp"
#include "base/threads.hpp"

namespace graphynx {
namespace {

constexpr std::size_t most_kept_executions = 32;
constexpr i64 most_tile_rows = 4096;

// The last row fills the rest, since it is known to be one that the model has been given.
Tensor padded_to(const Tensor& tensor, i64 rows) {
  const i64 given = tensor.dims()[0];
  if (given == rows) return tensor;
  Dims dims = tensor.dims();
  dims[0] = rows;
  Tensor padded = uninitialized_tensor(tensor.dtype(), std::move(dims));
  const std::size_t width = tensor.size() / given;
  copy_elements(padded, 0, tensor, 0, tensor.size());
  for (i64 row = given; row < rows; ++row) copy_elements(padded, row * width, tensor, (given - 1) * width, width);
  return padded;
}

struct Tile {
  i64 first;
  i64 rows;
  // What it is padded to.
  i64 size;
};

// Sizes are powers of two, since each is prepared on its own. There are enough tiles for all runs.
std::vector<Tile> tiles_of(i64 rows, i64 smallest, i64 largest, unsigned runs) {
  i64 size = std::max(smallest, largest);
  while (size > smallest && size * runs > rows) size /= 2;
  std::vector<Tile> tiles;
  for (i64 first = 0; first < rows; first += size) {
    while (size >= 4 * smallest && rows - first <= size / 2) size /= 4;
    tiles.push_back({first, std::min(size, rows - first), size});
  }
  return tiles;
}

}  // namespace

Support has_code_for_custom_ops(const TensorPlan& plan, const std::string& backend) {
  for (const Task& task : plan.tasks) {
    const auto* custom = std::get_if<CustomTask>(&task);
    if (custom == nullptr) continue;
    const nn::CustomOp& op = *custom->node->custom;
    if (backend.empty() ? !op.cpu : !op.kernels.contains(backend))
      return Support::no(
          fmt::format("the op {} has no code for {}", quote(op.name), backend.empty() ? "the CPU" : backend));
  }
  return Support::yes();
}

Support support_for(const Engine& engine, const std::string& name, Device& device) {
  const auto* tensors = dynamic_cast<TensorDevice*>(&device);
  if (tensors == nullptr) return Support::no("it does not run whole models");
  return engine.foreign ? engine.foreign->supports(name) : tensors->can_run(plan_tensors(*engine.graph, {}));
}

ModelRuns::ModelRuns(std::shared_ptr<const Engine> engine, std::string name, Device& device)
    : engine_(std::move(engine)), name_(std::move(name)), device_(dynamic_cast<TensorDevice&>(device)) {}

std::shared_ptr<const Execution> ModelRuns::execution_for(std::span<const Tensor> inputs, unsigned threads) {
  std::vector<Shape> shapes;
  std::string key = std::to_string(threads);
  for (const Tensor& input : inputs) key += shapes.emplace_back(input.shape()).to_string();
  const std::scoped_lock lock(preparing_);
  const auto known = std::ranges::find(executions_, key, [](const auto& entry) { return entry.first; });
  if (known != executions_.end()) {
    executions_.splice(executions_.begin(), executions_, known);
  } else if (engine_->foreign) {
    executions_.emplace_front(key, engine_->foreign->prepare({name_, &device_, threads}, shapes, engine_->wanted));
  } else {
    TensorPlan plan = plan_tensors(engine_->trace(shapes), device_.abilities(engine_->options.precision));
    if (const Support support = device_.can_run(plan); !support)
      throw DeviceError(fmt::format("{} cannot run {}: {}", name_, engine_->model->name, support.reason()));
    executions_.emplace_front(key, device_.prepare(std::move(plan), threads));
  }
  if (executions_.size() > most_kept_executions) executions_.pop_back();
  return executions_.front().second;
}

std::vector<Tensor> ModelRuns::run_whole(std::span<const Tensor> inputs, unsigned threads, Traffic& traffic) {
  return wanted_among(run_named(inputs, threads, traffic), engine_->wanted);
}

i64 ModelRuns::tile_rows(const BoundModel& model) {
  if (model.fixed_rows) return *model.fixed_rows;
  const std::scoped_lock lock(preparing_);
  if (tile_rows_) return *tile_rows_;
  // What another runtime holds between its layers is not known, so it is taken to be a few times its ends.
  std::size_t row_bytes = 16 << 10;
  if (engine_->foreign) {
    for (const TensorType& type : model.inputs) row_bytes += 4 * type.row_width() * type.dtype.size();
    for (const auto& output : model.outputs) row_bytes += 4 * output.type.row_width() * output.type.dtype.size();
  } else {
    const TensorPlan plan = plan_tensors(*engine_->graph, device_.abilities(engine_->options.precision));
    const std::size_t largest = plan.slots.empty() ? 0 : std::ranges::max(plan.slots);
    row_bytes = largest / engine_->graph->inputs[0]->shape[0].size() + 1;
  }
  tile_rows_ =
      static_cast<i64>(std::bit_floor(std::clamp<u64>(device_.appetite().tile_bytes / row_bytes, 1, most_tile_rows)));
  return *tile_rows_;
}

unsigned ModelRuns::take_permits(unsigned wanted, unsigned all) {
  std::unique_lock lock(counting_);
  permit_returned_.wait(lock, [&] { return permits_out_ < all; });
  const unsigned taken = std::min(wanted, all - permits_out_);
  permits_out_ += taken;
  return taken;
}

void ModelRuns::return_permits(unsigned count) {
  const std::scoped_lock lock(counting_);
  permits_out_ -= count;
  permit_returned_.notify_all();
}

std::vector<Tensor> ModelRuns::run_in_tiles(const BoundModel& model, std::span<const Tensor> inputs, unsigned threads,
                                            Traffic& traffic) {
  const i64 rows = inputs[0].dims()[0];
  const unsigned runs = device_.appetite().runs != 0 ? std::min(threads, device_.appetite().runs) : threads;
  // PyTorch's exports refuse a batch of one, and other code may squeeze it away.
  const i64 smallest = model.fixed_rows.value_or(engine_->foreign ? 2 : 1);
  const std::vector<Tile> tiles = tiles_of(rows, smallest, tile_rows(model), runs);
  std::vector<Tensor> outputs;
  outputs.reserve(model.outputs.size());
  for (const auto& output : model.outputs)
    outputs.push_back(uninitialized_tensor(output.type.dtype, dims_for(output.type, rows)));

  std::vector<Traffic> moved(tiles.size());
  const auto run_tile = [&](std::size_t index) {
    const Tile& tile = tiles[index];
    std::vector<Tensor> part;
    for (const Tensor& input : inputs)
      part.push_back(padded_to(input.rows(tile.first, tile.rows), tile.size).to(model.inputs[part.size()].dtype));
    const std::vector<Tensor> results = run_whole(part, 1, moved[index]);
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      if (with_row_dim(results[i].dims(), tile.size) != dims_for(model.outputs[i].type, tile.size) ||
          results[i].dtype() != outputs[i].dtype())
        throw PipelineError(
            fmt::format("the model's output {} was {}, but for {} rows it is {}", quote(engine_->wanted[i]),
                        model.outputs[i].type.to_string(), tile.size, results[i].shape().to_string()),
            "a column has the same shape in every row");
      const std::size_t width = model.outputs[i].type.row_width();
      copy_elements(outputs[i], tile.first * width, results[i], 0, tile.rows * width);
    }
  };
  const unsigned permits = take_permits(std::min<std::size_t>(runs, tiles.size()), runs);
  const std::shared_ptr<void> returner(nullptr, [&](void*) { return_permits(permits); });
  for_each_index(tiles.size(), permits, run_tile);
  for (const Traffic& each : moved)
    traffic = {traffic.to_device + each.to_device, traffic.from_device + each.from_device};
  return outputs;
}

ModelRuns& runs_of(const BoundModel& model, const std::string& name, Device& device) {
  const std::scoped_lock lock(model.runs->mutex);
  std::shared_ptr<ModelRuns>& runs = model.runs->by_device[name];
  if (!runs) runs = std::make_shared<ModelRuns>(model.engine, name, device);
  return *runs;
}

}  // namespace graphynx
