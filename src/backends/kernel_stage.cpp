#include "backends/kernel_stage.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <deque>

#include "base/places.hpp"
#include "columns/column_checks.hpp"
#include "columns/tables.hpp"

namespace graphynx {
namespace {

// A null may hold anything, which a kernel might use as an index.
Column with_nulls_zeroed(Column column) {
  for (std::size_t row = 0; row < column.size(); ++row) {
    if (column.valid[row] == 0) std::fill_n(&column.data[row * row_bytes(column)], row_bytes(column), 0);
  }
  return column;
}

// Our own operators take only 0 and 1.
void make_flags(auto& bytes) {
  for (auto& byte : bytes) byte = byte != 0 ? 1 : 0;
}

class KernelWorker final : public Worker {
 public:
  KernelWorker(const Stage& stage, KernelRun run)
      : stage_(stage),
        node_(stage.node(stage.nodes[0])),
        defined_(defined_columns(node_)),
        own_places_(defined_),
        input_places_(stage.inputs),
        run_(std::move(run)) {}

  void process(const Batch& batch, Results& results) override {
    const Table& table = *batch.table;
    std::vector<Column> made = run_on(table, results);
    results.count_rows(stage_.nodes[0], table.rows);
    Table out{{}, table.rows};
    for (const ColumnId id : stage_.outputs.at(0).columns) {
      const std::optional<std::size_t> own = own_places_.find(id);
      out.columns.push_back(own ? std::move(made[*own]) : Column(input_of(table, id)));
    }
    results.emit(0, std::move(out));
  }

 private:
  const Column& input_of(const Table& table, ColumnId id) const { return table.columns.at(input_places_.at(id)); }

  std::vector<Column> run_on(const Table& table, Results& results) const {
    std::vector<Column> made = stage_.empty_table(defined_).columns;
    for (Column& column : made) column.resize(table.rows);
    std::deque<Column> zeroed;
    std::vector<const Column*> inputs;
    for (const ExprPtr& expr : kernel_of(stage_)->inputs) {
      const Column& input = input_of(table, expr->column);
      const bool has_nulls = !input.dtype.is_variable() && std::ranges::count(input.valid, 0) != 0;
      inputs.push_back(has_nulls ? &zeroed.emplace_back(with_nulls_zeroed(input)) : &input);
      for (Column& column : made)
        std::ranges::transform(column.valid, input.valid, column.valid.begin(), std::bit_and());
    }
    try {
      in_step(node_.label, [&] { run_({table.rows, inputs, made}, results); });
    } catch (const DeviceFull& error) {
      throw DeviceFull(node_.label.describe() + ": " + error.message());
    } catch (const DeviceError& error) {
      throw DeviceError(node_.label.describe() + ": " + error.message(), error.hint());
    }
    for (std::size_t i = 0; i < made.size(); ++i) check_output(made[i], stage_.graph->columns[defined_[i]], table.rows);
    return made;
  }

  void check_output(Column& column, const ColumnInfo& wanted, std::size_t rows) const {
    if (column.dtype != wanted.type.dtype || column.width != wanted.type.row_width() || column.size() != rows ||
        column.resident || (!column.dtype.is_variable() && column.data.size() != rows * row_bytes(column)))
      throw PipelineError(
          fmt::format("{}: it changed the type or the length of its output {}", node_.label.describe(), wanted.name));
    make_flags(column.valid);
    if (column.dtype == DType::boolean) make_flags(column.data);
    if (!column.dtype.is_variable()) return;
    if (const std::string problem = what_is_wrong(column, {wanted.name, wanted.type}, rows); !problem.empty())
      throw PipelineError(fmt::format("{}: its output {} {}", node_.label.describe(), wanted.name, problem));
  }

  const Stage& stage_;
  const Node& node_;
  std::vector<ColumnId> defined_;
  Places own_places_;
  Places input_places_;
  KernelRun run_;
};

class KernelStage final : public RunningStage {
 public:
  KernelStage(const Stage& stage, std::function<KernelRun()> make_run)
      : stage_(stage), make_run_(std::move(make_run)) {}

  std::unique_ptr<Worker> make_worker() override { return std::make_unique<KernelWorker>(stage_, make_run_()); }

 private:
  const Stage& stage_;
  std::function<KernelRun()> make_run_;
};

}  // namespace

void KernelBatch::require(bool is_output, std::size_t index, DType::Id type) const {
  const char* side = is_output ? "output" : "input";
  if (index >= (is_output ? outputs.size() : inputs.size()))
    throw PipelineError(fmt::format("it has no {} at index {}", side, index));
  const DType& held = is_output ? outputs[index].dtype : inputs[index]->dtype;
  if (held != type)
    throw PipelineError(
        fmt::format("its {} at index {} holds {}, not {}", side, index, held.name(), DType(type).name()));
}

std::unique_ptr<RunningStage> make_kernel_stage(const Stage& stage, std::function<KernelRun()> make_run) {
  return std::make_unique<KernelStage>(stage, std::move(make_run));
}

const UserKernel* kernel_of(const Stage& stage) { return stage.node(stage.nodes[0]).as<UserKernel>(); }

void loading_kernel(const Stage& stage, const std::function<void()>& load) {
  in_step(stage.node(stage.nodes[0]).label, [&] {
    try {
      load();
    } catch (const DeviceError& error) {
      throw PipelineError(error.message(), error.hint());
    }
  });
}

Extent groups_for(std::size_t rows, const Extent& threads_per_row, const Extent& group) {
  const auto covering = [](u64 threads, u32 size) { return static_cast<u32>((threads + size - 1) / size); };
  return {covering(rows * threads_per_row.x, group.x), covering(threads_per_row.y, group.y),
          covering(threads_per_row.z, group.z)};
}

}  // namespace graphynx
