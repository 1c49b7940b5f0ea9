#include "jobs/serving/session.hpp"

#include <algorithm>
#include <graphynx/resident.hpp>
#include <numeric>
#include <ranges>

#include "base/places.hpp"
#include "columns/tables.hpp"

namespace graphynx::serving {

class Session::Router final : public Results {
 public:
  Router(Session& session, std::size_t stage, Answer& answer) : session_(session), stage_(stage), answer_(answer) {}

  void emit(std::size_t /*output*/, Table rows) override {
    if (rows.rows == 0) return;
    if (stage_ + 1 < session_.workers_.size()) return session_.run_stage(stage_ + 1, rows, answer_);
    Table& picked = answer_.parts.emplace_back(Table{{}, rows.rows});
    picked.columns.reserve(session_.picks_.size());
    for (const auto& [place, is_last_use] : session_.picks_)
      picked.columns.push_back(is_last_use ? std::move(rows.columns[place]) : Column(rows.columns[place]));
  }
  void reject(BadRow row) override { answer_.bad_rows.push_back(std::move(row)); }
  void count_rows(u32 counter, u64 rows) override {
    if (counter >= session_.first_unmatched_counter_ && rows != 0) answer_.unmatched[counter] += rows;
  }
  void count_transfer(u64 /*to_device*/, u64 /*from_device*/) override {}

 private:
  Session& session_;
  std::size_t stage_;
  Answer& answer_;
};

const Phase* Session::phase_of(const PhysicalPlan& plan, const FixedWork& fixed) {
  const auto is_varying = [&](const Phase& phase) { return varies(plan.graph, phase); };
  if (std::ranges::count_if(plan.phases, is_varying) != 1) return nullptr;
  const Phase& phase = *std::ranges::find_if(plan.phases, is_varying);
  const auto is_started = [&](const Stage& stage) { return fixed.started(stage) != nullptr; };
  const auto is_link = [](const std::vector<Port>& ports) { return ports.size() == 1 && ports[0].targets.size() == 1; };
  const bool is_chain =
      !phase.stages.empty() && phase.entry.targets.size() == 1 && std::ranges::all_of(phase.ports, is_link);
  return is_chain && std::ranges::all_of(phase.stages, is_started) ? &phase : nullptr;
}

Session::Session(const PhysicalPlan& plan, const Phase& phase, const FixedWork& fixed)
    : phase_(phase),
      first_unmatched_counter_(unmatched_counter(plan.graph, 0)),
      batch_(empty_table(plan.graph, phase.entry.columns)) {
  std::size_t batch_bytes = 0;
  for (const Stage& stage : phase.stages) {
    workers_.push_back(fixed.started(stage)->make_worker());
    batch_bytes = std::max(batch_bytes, plan.devices.devices.at(stage.device)->batch_bytes());
  }
  std::size_t bytes_in_row = 1;
  for (const Column& column : batch_.columns) bytes_in_row += std::max(row_bytes(column), sizeof(u64));
  batch_rows_ = std::max<std::size_t>(batch_bytes / bytes_in_row, 64);

  const std::vector<Read::Field>& fields = plan.graph.nodes[phase.entry.node].as<Input>()->fields;
  for (const Places places(fields, &Read::Field::column); const ColumnId id : phase.entry.columns)
    sources_.push_back(places.contains(id) ? std::optional(fields[places.at(id)].position) : std::nullopt);
  const Port& last = phase.ports.back()[0];
  const Places places(last.columns);
  for (const ColumnId id : ids_of(plan.graph.nodes[last.targets[0].index].as<Write>()->columns))
    picks_.push_back({places.at(id)});
  std::vector<bool> is_used_later(last.columns.size());
  for (Pick& pick : picks_ | std::views::reverse) {
    pick.is_last_use = !is_used_later[pick.place];
    is_used_later[pick.place] = true;
  }
}

void Session::load(const Table& request, std::size_t first, std::size_t rows) {
  batch_.rows = rows;
  for (std::size_t i = 0; i < sources_.size(); ++i) {
    Column& column = batch_.columns[i];
    if (!sources_[i]) {
      column.resize(rows);
      std::iota(column.data_as<u64>().begin(), column.data_as<u64>().end(), first);
      continue;
    }
    const Column& given = request.columns[*sources_[i]];
    column.resize(0);
    if (!given.resident) {
      append_rows(column, given, first, rows);
      continue;
    }
    column.valid.assign(given.valid.data() + first, given.valid.data() + first + rows);
    const auto slice = std::make_shared<DeviceData>(*given.resident);
    slice->region = {slice->region.memory, slice->region.offset + first * row_bytes(given), rows * row_bytes(given)};
    column.resident = slice;
    const bool can_stay = workers_[0]->takes_resident() && slice->device == phase_.stages[0].device &&
                          given.dtype != DType::f16 && given.dtype != DType::bf16;
    if (!can_stay) column = on_host(std::move(column));
  }
}

void Session::run_stage(std::size_t stage, const Table& rows, Answer& answer) {
  Router router(*this, stage, answer);
  workers_[stage]->process({&rows}, router);
}

void Session::serve(const Table& request, Answer& answer) {
  for (std::size_t first = 0; first < request.rows; first += batch_rows_) {
    load(request, first, std::min(batch_rows_, request.rows - first));
    run_stage(0, batch_, answer);
    for (Column& column : batch_.columns) column.resident.reset();
  }
}

}  // namespace graphynx::serving
