#include "backends/gpu/kernel_stage.hpp"

#include "backends/kernel_stage.hpp"
#include "columns/tables.hpp"

namespace graphynx::gpu {
namespace {

Grid grid_for(const KernelOptions& options, std::size_t rows) {
  const Extent group = options.workgroup_size.value_or(Extent{group_size});
  return {groups_for(rows, options.threads_per_row, group), group, options.shared_bytes};
}

class Launcher {
 public:
  Launcher(Gpu& gpu, const Kernel& kernel, const KernelOptions& options, bool is_traced)
      : driver_(gpu.driver()),
        kernel_(kernel),
        options_(options),
        memories_(options.inputs.size() + options.outputs.size()),
        channel_(gpu.lease_channel(is_traced)) {}

  void run(const KernelBatch& batch, Results& results) {
    try {
      // A thread's index then fits 32 bits.
      const std::size_t step = INT32_MAX / options_.threads_per_row.x;
      for (std::size_t first = 0; first < batch.rows; first += step)
        launch(batch, first, std::min(step, batch.rows - first));
    } catch (const DeviceError&) {
      // This waits for any copy that still uses the batch.
      channel_.reset();
      throw;
    }
    channel_->report(results);
  }

 private:
  const Memory& memory_for(std::size_t column, std::size_t bytes) {
    std::unique_ptr<Memory>& memory = memories_[column];
    if (!memory || memory->size() < bytes) memory = driver_.allocate(round_up(bytes + bytes / 4, sizeof(u64)));
    return *memory;
  }

  void launch(const KernelBatch& batch, std::size_t first, std::size_t rows) {
    if (!channel_) throw DeviceError("an earlier batch has failed");
    std::vector<Argument> arguments;
    for (const Column* input : batch.inputs) {
      const std::size_t bytes = rows * row_bytes(*input);
      const Memory& memory = *arguments.emplace_back(memory_for(arguments.size(), bytes)).memory;
      channel_->upload(memory, 0, &input->data[first * row_bytes(*input)], bytes);
    }
    for (const Column& output : batch.outputs) {
      const std::size_t bytes = round_up(rows * row_bytes(output), sizeof(u64));
      channel_->queue().zero(*arguments.emplace_back(memory_for(arguments.size(), bytes)).memory, 0, bytes);
    }
    arguments.emplace_back(u64{rows});
    channel_->queue().launch(kernel_, grid_for(options_, rows), arguments);
    for (std::size_t column = batch.inputs.size(); Column& output : batch.outputs)
      channel_->download(&output.data[first * row_bytes(output)], *memories_[column++], 0, rows * row_bytes(output));
    channel_->queue().wait();
  }

  Driver& driver_;
  const Kernel& kernel_;
  const KernelOptions& options_;
  std::vector<std::unique_ptr<Memory>> memories_;
  Gpu::Lease channel_;
};

}  // namespace

std::unique_ptr<RunningStage> start_kernel_stage(Gpu& gpu, const Stage& stage, const KernelStep::Version& version,
                                                 bool is_traced) {
  const KernelOptions& options = kernel_of(stage)->step.options;
  const Kernel* kernel = nullptr;
  loading_kernel(stage, [&] {
    kernel = &gpu.load(*version.code, version.path)
                  .kernel(options.entry.empty() ? version.path.stem().string() : options.entry);
    try {
      kernel->check(grid_for(options, 1),
                    std::vector<Argument>(options.inputs.size() + options.outputs.size() + 1, u64{0}));
    } catch (const DeviceError& error) {
      throw DeviceError(error.message(),
                        "it takes a pointer for each input, then for each output, then the number of rows in 64 bits");
    }
  });
  return make_kernel_stage(stage, [&gpu, kernel, &options, is_traced] {
    return std::bind_front(&Launcher::run, std::make_shared<Launcher>(gpu, *kernel, options, is_traced));
  });
}

}  // namespace graphynx::gpu
