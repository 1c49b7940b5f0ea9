#include "backends/webgpu/fused_stage.hpp"

#include <algorithm>

#include "backends/gpu/embedded.hpp"
#include "backends/stage_groups.hpp"
#include "backends/webgpu/returned_batch.hpp"
#include "backends/webgpu/spellings.hpp"

namespace graphynx::webgpu {
namespace {

using Event = Generated::Event;

// Enough rows for each thread of a total that its states are few beside them.
constexpr u64 rows_per_total = 256;
// Text offsets have 31 bits.
constexpr u64 largest_binding = u64{1} << 30;

class FusedStage final : public RunningStage {
 public:
  FusedStage(GraphDevice& on, const Stage& stage, const StageSetup& setup)
      : device(on),
        program(lower_stage(stage, setup)),
        data(program),
        generated(generate(program, device.features, data)),
        tables(device.framework, data.finish().view()),
        kernel(device.compile(generated.source, [&] { return std::vector{example_set()}; })),
        groups(program, setup) {
    for (const Event& event : generated.events) {
      if (program.code[event.at].code == Code::aggregate)
        plans.try_emplace(event.at, device.framework, plan_for(event));
    }
    if (plans.empty()) return;
    totals = device.compile(library_for(device.features).append(gpu::embedded_source("totals.wgsl")), [&] {
      const Buffer<u32> plan(device.framework, 1);
      return std::vector{example_set(), DescriptorSet().read(plan).read_write(Buffer<u64>(device.framework, 1))};
    });
  }

  std::unique_ptr<Worker> make_worker() override;
  void finish(Results& results) override {
    results.count_transfer(data.bytes().size(), 0);
    groups.emit(results);
  }

  GraphDevice& device;
  const graphynx::Program program;
  gpu::StageData data;
  const Generated generated;
  const Buffer<u8> tables;
  const Kernel kernel;
  StageGroups groups;
  std::optional<Kernel> totals;
  // For each aggregate, by its instruction. See library/totals.wgsl.
  std::map<Value, Buffer<u32>> plans;

 private:
  DescriptorSet example_set() const {
    const Buffer<u32> constant(device.framework, 1);
    return DescriptorSet().read(constant).read(constant).read_write(Buffer<u32>(device.framework, 1));
  }

  std::vector<u32> plan_for(const Event& event) const {
    const GroupLayout& layout = program.groups.at(program.code[event.at].detail);
    std::vector<u32> plan{event.branch_lane, event.at, layout.stride()};
    for (std::size_t i = 0; i < layout.accumulators.size(); ++i) {
      const auto [kind, offset] = layout.accumulators[i];
      plan.insert(plan.end(),
                  {static_cast<u32>(kind), layout.shape.words + offset, static_cast<u32>(event.sources[2 * i].index)});
    }
    return plan;
  }
};

class FusedWorker final : public Worker {
 public:
  explicit FusedWorker(FusedStage& stage)
      : stage_(stage), gpu_(stage.device.framework), input_(gpu_, 0), output_(gpu_, 0), kernel_(stage.kernel) {}

  void process(const Batch& batch, Results& results) override { split({*batch.table, 0, batch.table->rows}, results); }

 private:
  u64 most_bytes() const { return std::min(stage_.device.limits.binding_bytes, largest_binding); }

  void split(const Slice& slice, Results& results) {
    const u64 bytes =
        std::max(packed_bytes(stage_.generated, slice), slice.rows * stage_.generated.lanes * sizeof(u32));
    if (bytes <= most_bytes() && workgroups_for(slice.rows, workgroup_size) <= stage_.device.limits.workgroups)
      return run(slice, results);
    if (slice.rows == 1) throw DeviceError("one row is more than this adapter can bind", "run with --device cpu");
    split({slice.table, slice.first, slice.rows / 2}, results);
    split({slice.table, slice.first + slice.rows / 2, slice.rows - slice.rows / 2}, results);
  }

  DescriptorSet buffers() const { return DescriptorSet().read(stage_.tables).read(input_).read_write(output_); }

  void make_room(u64 input_words, u64 output_words) {
    if (input_words <= input_.size() && output_words <= output_.size()) return;
    const auto grown = [&](const Buffer<u32>& old, u64 words) {
      return words <= old.size() ? old : Buffer<u32>(gpu_, std::min(words + words / 4, most_bytes() / sizeof(u32)));
    };
    input_ = grown(input_, input_words);
    output_ = grown(output_, output_words);
    kernel_ = stage_.kernel.with({buffers()});
  }

  void run(const Slice& slice, Results& results) {
    const Generated& generated = stage_.generated;
    pack_batch(generated, slice, packed_);
    make_room(packed_.size(), slice.rows * generated.lanes);
    input_.write(packed_);
    kernel_.enqueue(workgroups_for(slice.rows, workgroup_size));
    ReturnedBatch returned{stage_.program, slice, packed_, stage_.data.bytes().view(),
                           output_.slice(0, slice.rows * generated.returned_lanes).read().get()};
    results.count_transfer(packed_.size() * sizeof(u32), returned.lanes.size() * sizeof(u32));

    for (const Event& event : generated.events) {
      const Instruction& instruction = stage_.program.code[event.at];
      if (instruction.code == Code::count) {
        results.count_rows(instruction.detail, returned.rows_counted(event));
      } else if (instruction.code == Code::check) {
        reject(event, returned, results);
      } else if (instruction.code == Code::aggregate) {
        add_totals(event, slice.rows, results);
      } else if (Table rows = returned.table_of(event); rows.rows != 0) {
        results.emit(instruction.detail, std::move(rows));
      }
    }
  }

  void reject(const Event& check, ReturnedBatch& returned, Results& results) const {
    const std::vector<u32> rows = returned.rows_leaving(check);
    const std::size_t all_words = returned.slice.rows * stage_.generated.lanes;
    if (!rows.empty() && returned.lanes.size() != all_words) {
      returned.lanes = output_.slice(0, all_words).read().get();
      results.count_transfer(0, all_words * sizeof(u32));
    }
    for (const u32 row : rows) results.reject(returned.bad_row(check, row));
  }

  void add_totals(const Event& aggregate, u64 rows, Results& results) const {
    const std::size_t output = stage_.program.code[aggregate.at].detail;
    const u64 entry_words = stage_.program.groups.at(output).stride();
    const u64 workgroups = workgroups_for(rows, rows_per_total * workgroup_size);
    const Buffer<u64> entries(gpu_, workgroups * workgroup_size * entry_words);
    stage_.totals->with({buffers(), DescriptorSet().read(stage_.plans.at(aggregate.at)).read_write(entries)})
        .enqueue(workgroups);
    stage_.groups[output].add({entries.read().get(), nullptr});
    results.count_transfer(0, entries.byte_size());
  }

  FusedStage& stage_;
  const Framework& gpu_;
  std::vector<u32> packed_;
  Buffer<u32> input_;
  Buffer<u32> output_;
  Kernel kernel_;
};

std::unique_ptr<Worker> FusedStage::make_worker() { return std::make_unique<FusedWorker>(*this); }

}  // namespace

std::unique_ptr<RunningStage> start_fused_stage(GraphDevice& device, const Stage& stage, const StageSetup& setup) {
  return std::make_unique<FusedStage>(device, stage, setup);
}

}  // namespace graphynx::webgpu
