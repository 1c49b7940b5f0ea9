#include "models/tensor_plans/wide_columns.hpp"

#include <algorithm>
#include <numeric>
#include <unordered_set>

#include "base/places.hpp"
#include "columns/tables.hpp"

namespace graphynx {
namespace {

constexpr std::size_t widest_carried = 256;

class NarrowStage final : public RunningStage {
 public:
  NarrowStage(const Stage& whole, const std::vector<ColumnId>& left_behind, Device& device, StageSetup setup)
      : graph(*whole.graph), stage(whole), wide(left_behind), inputs(whole.inputs) {
    for (const ColumnId column : left_behind) graph.columns[column].type = TensorType::column(DType::u32);
    stage.graph = &graph;
    setup.resident_columns.clear();
    inner = device.start(StageView(stage), setup);
  }

  std::unique_ptr<Worker> make_worker() override;
  void finish(Results& results) override { inner->finish(results); }

  bool is_wide(ColumnId column) const { return wide.contains(column); }

  TypedGraph graph;
  Stage stage;
  Places wide;
  Places inputs;
  std::unique_ptr<RunningStage> inner;
};

class Widener final : public Results {
 public:
  Widener(const NarrowStage& narrow, const Table& input, Results& results)
      : narrow_(narrow), input_(input), results_(results) {}

  void emit(std::size_t output, Table rows) override {
    for (auto column = rows.columns.begin(); const ColumnId id : narrow_.stage.outputs[output].columns) {
      if (narrow_.is_wide(id)) *column = take_rows(input_.columns[narrow_.inputs.at(id)], column->data_as<u32>());
      ++column;
    }
    results_.emit(output, std::move(rows));
  }
  void reject(BadRow row) override { results_.reject(std::move(row)); }
  void count_rows(u32 step, u64 rows) override { results_.count_rows(step, rows); }
  void count_transfer(u64 to_device, u64 from_device) override { results_.count_transfer(to_device, from_device); }
  void trace(const DeviceCommand& command) override { results_.trace(command); }
  void note(const std::string& text) override { results_.note(text); }

 private:
  const NarrowStage& narrow_;
  const Table& input_;
  Results& results_;
};

class NarrowWorker final : public Worker {
 public:
  explicit NarrowWorker(const NarrowStage& narrow) : narrow_(narrow), inner_(narrow.inner->make_worker()) {}

  void process(const Batch& batch, Results& results) override {
    std::vector<u32> numbers(batch.table->rows);
    std::iota(numbers.begin(), numbers.end(), 0);
    Table table{{}, numbers.size()};
    for (const Column& column : batch.table->columns)
      table.columns.push_back(narrow_.is_wide(narrow_.stage.inputs[table.columns.size()]) ? Column::of(numbers)
                                                                                          : column);
    Widener widener(narrow_, *batch.table, results);
    inner_->process({&table, nullptr, batch.sequence}, widener);
  }
  void finish(Results& results) override { inner_->finish(results); }

 private:
  const NarrowStage& narrow_;
  std::unique_ptr<Worker> inner_;
};

std::unique_ptr<Worker> NarrowStage::make_worker() { return std::make_unique<NarrowWorker>(*this); }

}  // namespace

std::unique_ptr<RunningStage> start_without_wide_columns(const Stage& stage, Device& device, const StageSetup& setup) {
  std::vector<ColumnId> wide = stage.inputs;
  std::erase_if(wide, [&](ColumnId column) { return stage.graph->columns[column].type.row_width() <= widest_carried; });
  std::unordered_set<ColumnId> used;
  for (const NodeId id : wide.empty() ? std::span<const NodeId>() : stage.nodes) {
    for_each_expression(stage.node(id), [&](const ExprPtr& expr) {
      for_each_column(*expr, [&](const Expr& column) { used.insert(column.column); });
    });
  }
  std::erase_if(wide, [&](ColumnId column) { return used.contains(column); });
  if (wide.empty()) return device.start(StageView(stage), setup);
  return std::make_unique<NarrowStage>(stage, wide, device, setup);
}

}  // namespace graphynx
