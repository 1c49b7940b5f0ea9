#include "backends/cpu/backend.hpp"

#include <fmt/format.h>
#include <hwy/targets.h>

#include <algorithm>
#include <cstdlib>

#include "backends/cpu/csv_parser.hpp"
#include "backends/cpu/interpreter.hpp"
#include "backends/cpu/tensors/execution.hpp"
#include "backends/kernel_stage.hpp"
#include "base/threads.hpp"
#include "plan/stage_context.hpp"

namespace graphynx::cpu {
namespace {

// Lets one machine test, and give the same bits as, the instruction sets below its own. A lower bit is a better target.
bool limit_instruction_set() noexcept {
  const char* const wanted = std::getenv("GRAPHYNX_SIMD");
  const std::string_view name = wanted != nullptr ? wanted : "";
  if (name == "avx2") hwy::DisableTargets(HWY_AVX2 - 1);
  if (name == "baseline") hwy::DisableTargets(HWY_STATIC_TARGET - 1);
  return true;
}
[[maybe_unused]] const bool is_limited = limit_instruction_set();

class CpuStage final : public RunningStage {
 public:
  CpuStage(const Stage& stage, const StageSetup& setup)
      : schedule(lower_stage(stage, setup, Processor::cpu)),
        groups(schedule.program, setup),
        most_output_bytes(std::clamp<std::size_t>(4 * setup.context->resources.batch_bytes, 256 << 10, 16 << 20)) {}

  std::unique_ptr<Worker> make_worker() override;

  void finish(Results& results) override { groups.emit(results); }

  const Schedule schedule;
  StageGroups groups;
  // One batch may become any number of rows, which are handed on in chunks of this size.
  std::size_t most_output_bytes;
};

class CpuWorker final : public Worker {
 public:
  explicit CpuWorker(CpuStage& shared) : interpreter_(shared.schedule, shared.groups, shared.most_output_bytes) {
    const Stage& stage = *shared.schedule.program.stage;
    if (stage.read() != nullptr) parser_.emplace(*stage.read(), stage.nodes[0]);
  }

  std::span<char> staging(std::size_t bytes) override { return {staging_.reserve(bytes), bytes}; }

  bool takes_chunks() const override { return true; }

  void process(const Batch& batch, Results& results) override {
    const Chunk* const input = batch.table != nullptr ? view(*batch.table) : batch.chunk;
    const std::size_t total = parser_ ? batch.records->rows : input->rows;
    interpreter_.start_batch(batch.sequence, input, total, results);
    if (parser_) parser_->start(*batch.records);
    for (std::size_t first = 0; first < total; first += block_rows) {
      const std::size_t rows = std::min(block_rows, total - first);
      std::fill_n(interpreter_.alive(), rows, 1);
      if (parser_) parser_->parse(rows, interpreter_.inputs(), interpreter_.alive(), interpreter_.arena());
      interpreter_.run(first, rows);
    }
    interpreter_.end_batch();
  }

  void finish(Results& /*results*/) override { interpreter_.hand_over_groups(); }

 private:
  const Chunk* view(const Table& table) {
    view_.rows = table.rows;
    view_.columns.clear();
    for (const Column& column : table.columns) view_.columns.push_back(view_of(column, 0, table.rows));
    return &view_;
  }

  Interpreter interpreter_;
  Chunk view_;
  std::optional<CsvParser> parser_;
  Buffer<char> staging_;
};

std::unique_ptr<Worker> CpuStage::make_worker() { return std::make_unique<CpuWorker>(*this); }

class CpuDevice final : public Device, public CpuTensors {
 public:
  Support supports(const StepView& step) const override {
    const auto* kernel = step.graph().nodes[step.id()].as<UserKernel>();
    return kernel == nullptr || kernel->step.function ? Support::yes() : Support::no("it has no C++ function");
  }
  bool needs_join_tables() const override { return false; }
  // Small enough to stay in cache, and large enough that many threads seldom wait for their turn.
  std::size_t batch_bytes() const override { return std::size_t{512} << 10; }
  std::size_t least_batch_rows() const override { return block_rows * 15 / 16; }
  std::unique_ptr<RunningStage> start(const StageView& stage, const StageSetup& setup) override {
    if (const UserKernel* kernel = kernel_of(stage.stage())) {
      const auto run = [kernel](const KernelBatch& batch, Results& /*results*/) { kernel->step.function(batch); };
      return make_kernel_stage(stage.stage(), [run] { return run; });
    }
    return std::make_unique<CpuStage>(stage.stage(), setup);
  }
};

class CpuBackend final : public Backend {
 public:
  std::string name() const override { return "cpu"; }
  std::vector<DeviceInfo> devices() override {
    return {{name(), true, false, fmt::format("{} cores, {}", usable_cores(), instruction_set())}};
  }
  std::shared_ptr<Device> open(unsigned /*index*/) override { return std::make_shared<CpuDevice>(); }
};

}  // namespace

std::shared_ptr<Backend> make_backend() { return std::make_shared<CpuBackend>(); }

}  // namespace graphynx::cpu
