#include "models/tensor_plans/model_stage.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/places.hpp"
#include "columns/tables.hpp"
#include "models/tensor_plans/model_runs.hpp"
#include "models/tensor_plans/tensor_columns.hpp"
#include "models/tensor_plans/wide_columns.hpp"
#include "plan/null_faults.hpp"

namespace graphynx {
namespace {

// A few token ids can become a hundred kilobytes.
constexpr std::size_t most_output_bytes = std::size_t{32} << 20;

class ModelWorker final : public Worker {
 public:
  ModelWorker(const Stage& stage, ModelRuns& runs, unsigned threads)
      : stage_(stage),
        id_(stage.nodes[0]),
        model_(*stage.node(id_).as<Model>()),
        input_places_(stage.inputs),
        runs_(runs),
        threads_(threads) {}

  void process(const Batch& batch, Results& results) override {
    const Table& table = *batch.table;
    std::vector<u32> kept;
    for (u32 row = 0; row < table.rows; ++row) {
      const auto null = std::ranges::find_if(
          model_.inputs, [&](const ExprPtr& input) { return held(table, input->column).valid[row] == 0; });
      if (null == model_.inputs.end()) {
        kept.push_back(row);
      } else {
        const Fault fault = null_for_model();
        results.reject({id_, origin_of(table, row), (*null)->name, "in `" + to_string(**null) + "`: " + fault.problem,
                        fault.hint});
      }
    }
    if (kept.size() == table.rows) return score(table, results);
    score(take_rows(table, kept), results);
  }

 private:
  const Column& held(const Table& table, ColumnId id) const { return table.columns.at(input_places_.at(id)); }

  u64 origin_of(const Table& table, std::size_t row) const {
    return load_word(held(table, StageView(stage_).origin_column()), row);
  }

  std::size_t output_row_bytes() const {
    std::size_t bytes = 0;
    for (const BoundModel::Output& output : model_.bound->outputs)
      bytes += output.type.row_width() * output.type.dtype.size();
    return bytes;
  }

  void score_halves(const Table& table, Results& results) {
    score(slice_of(table, 0, table.rows / 2), results);
    score(slice_of(table, table.rows / 2, table.rows - table.rows / 2), results);
  }

  // A model says only that some row is bad, so halves are tried until it is found.
  void score(const Table& table, Results& results) {
    if (table.rows == 0) return;
    if (table.rows > 1 && table.rows * output_row_bytes() > most_output_bytes) return score_halves(table, results);
    std::vector<Tensor> outputs;
    try {
      in_step(stage_.node(id_).label, [&] { outputs = run(table, results); });
    } catch (const DataError& error) {
      if (table.rows == 1)
        return results.reject({id_, origin_of(table, 0), model_.inputs[0]->name, error.message(), error.hint()});
      return score_halves(table, results);
    }
    results.count_rows(id_, table.rows);
    Table out{{}, table.rows};
    for (const ColumnId id : stage_.outputs.at(0).columns) {
      const auto own = std::ranges::find(model_.outputs, id, &Model::Output::column);
      out.columns.push_back(own != model_.outputs.end() ? column_of(outputs[own->port], table.rows)
                                                        : Column(held(table, id)));
    }
    results.emit(0, std::move(out));
  }

  std::vector<Tensor> run(const Table& table, Results& results) {
    std::vector<Tensor> inputs;
    inputs.reserve(model_.inputs.size());
    for (const ExprPtr& input : model_.inputs)
      inputs.push_back(tensor_of(held(table, input->column),
                                 dims_for(model_.bound->inputs[inputs.size()], static_cast<i64>(table.rows))));
    Traffic traffic;
    std::vector<Tensor> outputs = runs_.run_in_tiles(*model_.bound, inputs, threads_, traffic);
    results.count_transfer(traffic.to_device, traffic.from_device);
    return outputs;
  }

  const Stage& stage_;
  NodeId id_;
  const Model& model_;
  Places input_places_;
  ModelRuns& runs_;
  unsigned threads_;
};

class ModelStage final : public RunningStage {
 public:
  ModelStage(const Stage& stage, ModelRuns& runs, unsigned threads) : stage_(stage), runs_(runs), threads_(threads) {}

  std::unique_ptr<Worker> make_worker() override { return std::make_unique<ModelWorker>(stage_, runs_, threads_); }

 private:
  const Stage& stage_;
  ModelRuns& runs_;
  unsigned threads_;
};

}  // namespace

std::unique_ptr<RunningStage> start_stage(const Stage& stage, Device& device, const StageSetup& setup) {
  const Node& root = stage.node(stage.nodes[0]);
  if (!root.is_stage_of_its_own()) return start_without_wide_columns(stage, device, setup);
  if (root.as<Model>() == nullptr) return device.start(StageView(stage), setup);
  return std::make_unique<ModelStage>(stage, runs_of(*root.as<Model>()->bound, stage.device, device), setup.threads);
}

}  // namespace graphynx
