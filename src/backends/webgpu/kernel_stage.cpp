#include "backends/webgpu/kernel_stage.hpp"

#include <algorithm>

#include "backends/webgpu/direct/spirv.hpp"
#include "backends/webgpu/workgroup_size.hpp"
#include "device/stage.hpp"

namespace graphynx::webgpu {
namespace {

using Columns = std::vector<Buffer<char>>;

std::size_t row_bytes(const Column& column) { return column.dtype.size() * column.width; }

class KernelStage final : public RunningStage {
 public:
  KernelStage(GraphDevice& device, const Stage& stage)
      : device_(device),
        stage_(stage),
        node_(stage.node(stage.nodes[0])),
        user_(*node_.as<UserKernel>()),
        made_(stage.empty_table(defined_columns(node_))) {
    try {
      const KernelStep& step = user_.step;
      const Shader shader = detail::starts_like_spirv(*step.code)
                                ? Shader::from_spirv(device.framework, std::as_bytes(std::span(*step.code)), step.path)
                                : Shader::from_wgsl(device.framework, *step.code, step.path);
      Columns examples;
      const Table inputs = stage.empty_table(stage.inputs);
      for (const Column* column : inputs_in(inputs)) examples.emplace_back(device.framework, row_bytes(*column));
      for (const Column& column : made_.columns) examples.emplace_back(device.framework, row_bytes(column));
      widest_row_ = std::ranges::max(examples, {}, &Buffer<char>::size).size();
      kernel_.emplace(Program{shader, step.options.entry, sets_for(examples, 0)});
    } catch (const DeviceError& error) {
      throw PipelineError(node_.label.describe() + ": " + error.message(), error.hint());
    }
    in_step(node_.label, [&] { workgroup_size_ = workgroup_size_of(user_.step); });
  }

  std::unique_ptr<Worker> make_worker() override;

  void process(const Table& table, Results& results) const {
    const std::vector<const Column*> inputs = inputs_in(table);
    Table made = made_;
    for (Column& column : made.columns) {
      column.resize(table.rows);
      for (const Column* input : inputs)
        std::ranges::transform(column.valid, input->valid, column.valid.begin(), std::bit_and());
    }
    const Limits& limits = device_.limits;
    const std::size_t step =
        std::clamp<u64>(limits.binding_bytes / widest_row_, 1, u64{limits.workgroups} * workgroup_size_);
    for (std::size_t first = 0; first < table.rows; first += step)
      run(inputs, made, first, std::min(step, table.rows - first), results);
    results.count_rows(stage_.nodes[0], table.rows);

    Table out{{}, table.rows};
    const std::vector<ColumnId> defined = defined_columns(node_);
    for (const ColumnId id : stage_.outputs.at(0).columns) {
      const auto own = std::ranges::find(defined, id);
      out.columns.push_back(own != defined.end() ? std::move(made.columns[own - defined.begin()])
                                                 : Column(input_of(table, id)));
    }
    results.emit(0, std::move(out));
  }

 private:
  const Column& input_of(const Table& table, ColumnId id) const {
    return table.columns.at(std::ranges::find(stage_.inputs, id) - stage_.inputs.begin());
  }

  std::vector<const Column*> inputs_in(const Table& table) const {
    std::vector<const Column*> columns;
    columns.reserve(user_.inputs.size());
    for (const ExprPtr& input : user_.inputs) columns.push_back(&input_of(table, input->column));
    return columns;
  }

  std::vector<DescriptorSet> sets_for(const Columns& columns, u32 rows) const {
    std::vector<DescriptorSet> sets(1);
    for (std::size_t i = 0; i < columns.size(); ++i)
      i < user_.inputs.size() ? sets[0].read(columns[i]) : sets[0].read_write(columns[i]);
    sets[0].read(Uniform(device_.framework, rows));
    if (user_.step.options.resources) sets.push_back(*user_.step.options.resources);
    return sets;
  }

  // Each buffer is new and just large enough, so that outputs start as zeros and `arrayLength` is right.
  void run(const std::vector<const Column*>& inputs, Table& made, std::size_t first, std::size_t rows,
           Results& results) const {
    Columns columns;
    for (const Column* input : inputs) {
      columns.emplace_back(device_.framework,
                           std::span(input->data).subspan(first * row_bytes(*input), rows * row_bytes(*input)));
      results.count_transfer(columns.back().size(), 0);
    }
    for (const Column& column : made.columns) columns.emplace_back(device_.framework, rows * row_bytes(column));
    kernel_->with(sets_for(columns, static_cast<u32>(rows))).enqueue(workgroups_for(rows, workgroup_size_));
    std::vector<Reading<char>> readings;
    for (const Buffer<char>& output : std::span(columns).subspan(inputs.size())) readings.push_back(output.read());
    for (std::size_t i = 0; i < readings.size(); ++i) {
      const std::vector<char> bytes = std::move(readings[i]).get();
      std::ranges::copy(bytes, &made.columns[i].data[first * row_bytes(made.columns[i])]);
      results.count_transfer(0, bytes.size());
    }
  }

  GraphDevice& device_;
  const Stage& stage_;
  const Node& node_;
  const UserKernel& user_;
  // The outputs, with no rows.
  Table made_;
  std::optional<Kernel> kernel_;
  std::size_t widest_row_ = 0;
  u32 workgroup_size_ = 0;
};

class KernelWorker final : public Worker {
 public:
  explicit KernelWorker(const KernelStage& stage) : stage_(stage) {}
  void process(const Batch& batch, Results& results) override { stage_.process(*batch.table, results); }

 private:
  const KernelStage& stage_;
};

std::unique_ptr<Worker> KernelStage::make_worker() { return std::make_unique<KernelWorker>(*this); }

}  // namespace

std::unique_ptr<RunningStage> start_kernel_stage(GraphDevice& device, const Stage& stage) {
  return std::make_unique<KernelStage>(device, stage);
}

}  // namespace graphynx::webgpu
