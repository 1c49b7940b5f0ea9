#include "backends/webgpu/kernel_stage.hpp"

#include <algorithm>

#include "backends/kernel_stage.hpp"
#include "backends/webgpu/direct/spirv.hpp"
#include "backends/webgpu/support.hpp"
#include "backends/webgpu/workgroup_size.hpp"
#include "columns/tables.hpp"

namespace graphynx::webgpu {
namespace {

using Columns = std::vector<Buffer<char>>;

class Launcher {
 public:
  Launcher(GraphDevice& device, const Stage& stage) : device_(device), options_(kernel_of(stage)->step.options) {
    const UserKernel& user = *kernel_of(stage);
    const KernelStep::Version& version = *user.step.find(kernel_extensions);
    const std::string entry = options_.entry.empty() ? "main" : options_.entry;
    const Shader shader =
        detail::starts_like_spirv(*version.code)
            ? Shader::from_spirv(device.framework, std::as_bytes(std::span(*version.code)), version.path)
            : Shader::from_wgsl(device.framework, *version.code, version.path);
    Columns examples;
    for (const ExprPtr& input : user.inputs) examples.emplace_back(device.framework, input->type.size() * input->width);
    for (const auto& [name, type] : options_.outputs)
      examples.emplace_back(device.framework, type.dtype.size() * type.row_width());
    kernel_.emplace(Program{shader, entry, sets_for(examples, 0)});
    group_ = workgroup_size_of(version, entry, options_.workgroup_size);
    const std::size_t widest_row = std::ranges::max(examples, {}, &Buffer<char>::size).size();
    const u64 most_threads = u64{device.limits.workgroups} * group_.x;
    step_ =
        std::max<u64>(std::min(device.limits.binding_bytes / widest_row, most_threads / options_.threads_per_row.x), 1);
  }

  void run(const KernelBatch& batch, Results& results) const {
    for (std::size_t first = 0; first < batch.rows; first += step_)
      launch(batch, first, std::min(step_, batch.rows - first), results);
  }

 private:
  std::vector<DescriptorSet> sets_for(const Columns& columns, u32 rows) const {
    std::vector<DescriptorSet> sets(1);
    for (std::size_t i = 0; i < columns.size(); ++i)
      i < options_.inputs.size() ? sets[0].read(columns[i]) : sets[0].read_write(columns[i]);
    sets[0].read(Uniform(device_.framework, rows));
    if (options_.resources) sets.push_back(*options_.resources);
    return sets;
  }

  // Each buffer is new and just large enough, so that outputs start as zeros and `arrayLength` is right.
  void launch(const KernelBatch& batch, std::size_t first, std::size_t rows, Results& results) const {
    Columns columns;
    for (const Column* input : batch.inputs) {
      columns.emplace_back(device_.framework,
                           std::span(input->data).subspan(first * row_bytes(*input), rows * row_bytes(*input)));
      results.count_transfer(columns.back().size(), 0);
    }
    for (const Column& column : batch.outputs) columns.emplace_back(device_.framework, rows * row_bytes(column));
    const Extent groups = groups_for(rows, options_.threads_per_row, group_);
    kernel_->with(sets_for(columns, static_cast<u32>(rows))).enqueue(groups.x, groups.y, groups.z);
    std::vector<Reading<char>> readings;
    for (const Buffer<char>& output : std::span(columns).subspan(batch.inputs.size()))
      readings.push_back(output.read());
    for (std::size_t i = 0; i < readings.size(); ++i) {
      const std::vector<char> bytes = std::move(readings[i]).get();
      std::ranges::copy(bytes, &batch.outputs[i].data[first * row_bytes(batch.outputs[i])]);
      results.count_transfer(0, bytes.size());
    }
  }

  GraphDevice& device_;
  const KernelOptions& options_;
  std::optional<Kernel> kernel_;
  Extent group_;
  // The most rows of one launch.
  std::size_t step_;
};

}  // namespace

std::unique_ptr<RunningStage> start_kernel_stage(GraphDevice& device, const Stage& stage) {
  std::shared_ptr<const Launcher> launcher;
  loading_kernel(stage, [&] { launcher = std::make_shared<Launcher>(device, stage); });
  return make_kernel_stage(stage, [launcher] { return std::bind_front(&Launcher::run, launcher); });
}

}  // namespace graphynx::webgpu
