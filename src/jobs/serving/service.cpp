#include "jobs/serving/service.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <graphynx/resident.hpp>

#include "base/errors.hpp"
#include "columns/column_checks.hpp"
#include "columns/origin.hpp"
#include "formats/stored/conversion.hpp"
#include "jobs/planning.hpp"
#include "jobs/resident.hpp"
#include "jobs/serving/request_table.hpp"
#include "plan/passes.hpp"
#include "runtime/executor.hpp"
#include "runtime/phase_run.hpp"

namespace graphynx::serving {
namespace {

void mark_what_varies(TypedGraph& graph) {
  for (Node& node : graph.nodes) node.varies = node.as<Input>() != nullptr;
  spread_variation(graph);
  for (Node& node : graph.nodes) node.starts_stage = node.varies && node.as<Aggregate>() != nullptr;
}

Table all_on_host(Table table) {
  for (Column& column : table.columns) column = on_host(std::move(column));
  return table;
}

}  // namespace

Service::Service(Script script, const ScorerOptions& options, RunOptions run_options)
    : served_(served_graph(std::move(script), options, run_options)),
      options_(std::move(run_options)),
      plan_(plan_graph(std::move(served_.graph), options_, mark_what_varies)),
      input_node_(std::ranges::find(plan_->graph.nodes, true, &Node::varies) - plan_->graph.nodes.begin()),
      is_resident_(options.resident && resident::is_possible_on(plan_->devices.preferred)) {
  fixed_.emplace(*plan_, options_, is_resident_ ? FixedWork::Use::resident_requests : FixedWork::Use::requests);
  options_ = {.threads = 1, .memory_limit = options_.memory_limit, .optimize = options_.optimize};
  phase_ = Session::phase_of(*plan_, *fixed_);
  if (phase_ != nullptr) idle_sessions_.push_back(std::make_unique<Session>(*plan_, *phase_, *fixed_));
  for (const Field& field : served_.nulls.empty() ? Schema() : served_.input) {
    std::vector<Scalar>& values = null_values_.emplace_back();
    for (const std::string& text : served_.nulls) {
      const std::optional<Scalar> value = parse_scalar(field.type.dtype, text);
      if (value && field.type.row_width() == 1) values.push_back(*value);
    }
  }
}

// A fit may fix a column of whole numbers as floats, and its caller may well go on giving integers.
std::optional<Table> Service::with_floats(const Table& request) const {
  std::optional<Table> changed;
  for (std::size_t i = 0; i < std::min(request.columns.size(), served_.input.size()); ++i) {
    const Column& column = request.columns[i];
    if (!column.dtype.is_integer() || !served_.input[i].type.dtype.is_float()) continue;
    Field field = served_.input[i];
    const SourceColumn wanted{.name = field.name, .type = std::exchange(field.type.dtype, column.dtype)};
    if (wanted.type.size() < sizeof(float) || !what_is_malformed(column, field, request.rows).empty()) continue;
    std::vector<Flaw> none;
    if (!changed) changed = request;
    changed->columns[i] = stored::convert(on_host(column), wanted, {}, none);
  }
  return changed;
}

std::optional<Table> Service::with_nulls(const Table& request) const {
  if (std::ranges::all_of(null_values_, [](const auto& values) { return values.empty(); })) return {};
  Table changed = request;
  for (std::size_t i = 0; i < null_values_.size(); ++i) {
    if (null_values_[i].empty()) continue;
    Column& column = changed.columns[i] = on_host(std::move(changed.columns[i]));
    for (std::size_t row = 0; row < changed.rows; ++row) {
      if (std::ranges::count(null_values_[i], value_at(column, row)) != 0) column.valid[row] = 0;
    }
  }
  return changed;
}

void Service::check(const Table& request, BadPlaces& bad) const {
  const Schema& schema = served_.input;
  if (request.columns.size() != schema.size())
    throw PipelineError(
        fmt::format("the request has {} columns, but the scorer takes {}", request.columns.size(), schema.size()),
        "`Scorer::input_schema` lists them");
  for (std::size_t i = 0; i < schema.size(); ++i) {
    const Field& field = schema[i];
    if (const std::string problem = what_is_malformed(request.columns[i], field, request.rows); !problem.empty())
      throw PipelineError(fmt::format("the column {} of the request {}", quote(field.name), problem));
    for (std::size_t row = 0; may_have_wrong_values(field) && row < request.rows; ++row) {
      if (const std::string problem = what_is_wrong_at(request.columns[i], field, row); !problem.empty())
        bad.try_emplace(row, BadRow{0, 0, field.name, fmt::format("column {} {}", quote(field.name), problem), {}});
    }
  }
}

// A session that has thrown is not used again.
void Service::serve_in_session(const Table& request, Answer& answer) const {
  std::unique_ptr<Session> session;
  if (const std::scoped_lock lock(mutex_); !idle_sessions_.empty()) {
    session = std::move(idle_sessions_.back());
    idle_sessions_.pop_back();
  }
  if (!session) session = std::make_unique<Session>(*plan_, *phase_, *fixed_);
  session->serve(request, answer);
  const std::scoped_lock lock(mutex_);
  idle_sessions_.push_back(std::move(session));
}

void Service::serve_in_run(const Table& request, Answer& answer) const {
  Tables inputs;
  inputs[plan_->graph.nodes[input_node_].as<Input>()->name] = all_on_host(request);
  RunLinks links{.makes_file = [](NodeId) { return false; },
                 .input_faults = &answer.bad_rows,
                 .fixed = &*fixed_,
                 .keeps_resident = is_resident_};
  links.is_diverted = is_write;
  links.divert = [&](Delivery::Parcel& part) { answer.parts.push_back(to_table(std::move(part.rows))); };
  RunState run(*plan_, options_, inputs, std::move(links));
  prepare(run);
  for (std::size_t phase = 0; phase < plan_->phases.size(); ++phase) {
    if (varies(plan_->graph, plan_->phases[phase])) run_phase(run, phase);
  }
  check_counts(run);
  for (u32 counter = unmatched_counter(plan_->graph, 0); counter < run.rows_out.size(); ++counter) {
    if (const u64 values = run.rows_out[counter]; values != 0) answer.unmatched[counter] = values;
  }
}

Table Service::merged(std::vector<Table> parts) const {
  if (parts.empty()) return empty_table(plan_->graph, ids_of(plan_->graph.nodes.back().as<Write>()->columns));
  if (parts.size() == 1) return std::move(parts[0]);
  std::vector<resident::Stretch> stretches;
  for (Table& part : parts) {
    const std::size_t rows = part.rows;
    stretches.push_back({std::make_shared<Table>(std::move(part)), 0, rows});
  }
  return resident::joined(stretches);
}

Table Service::bad_row_table(std::vector<BadRow> rows) const {
  std::ranges::sort(rows, comes_before);
  Table table{{}, rows.size()};
  table.columns.reserve(Scorer::bad_row_schema().size());
  for (const Field& field : Scorer::bad_row_schema()) table.columns.emplace_back(field.type.dtype);
  for (const BadRow& row : rows) {
    append_value(table.columns[0], Scalar{row.origin});
    table.columns[1].append_text(plan_->graph.nodes[row.step].label.name);
    table.columns[2].append_text(row.column, !row.column.empty());
    table.columns[3].append_text(row.reason);
  }
  return table;
}

Scores Service::score(const Table& given, BadPlaces bad) const {
  const std::optional<Table> typed = with_floats(given);
  check(typed ? *typed : given, bad);
  const std::optional<Table> masked = with_nulls(typed ? *typed : given);
  const Table& request = masked ? *masked : (typed ? *typed : given);
  std::vector<u32> kept;
  for (u32 row = 0; !bad.empty() && row < request.rows; ++row) {
    if (!bad.contains(row)) kept.push_back(row);
  }
  const Table thinned = bad.empty() ? Table() : take_rows(all_on_host(request), kept);
  const Table& good = bad.empty() ? request : thinned;
  Answer answer;
  phase_ != nullptr ? serve_in_session(good, answer) : serve_in_run(good, answer);

  const auto index_of = [&](u64 origin) { return bad.empty() ? origin_offset(origin) : kept[origin_offset(origin)]; };
  Scores scores{merged(std::move(answer.parts)), {}, {}};
  if (served_.has_origin) {
    scores.index.resize(scores.rows.rows);
    std::ranges::transform(scores.rows.columns.back().data_as<u64>(), scores.index.begin(), index_of);
    scores.rows.columns.pop_back();
  }
  if (is_resident_) resident::move_to(scores.rows, plan_->devices.preferred);
  for (BadRow& row : answer.bad_rows) row.origin = index_of(row.origin);
  for (auto& [index, row] : bad)
    answer.bad_rows.push_back({input_node_, index, std::move(row.column), std::move(row.reason), {}});
  scores.bad_rows = bad_row_table(std::move(answer.bad_rows));
  for (const auto& [counter, values] : answer.unmatched) {
    const Node& node = plan_->graph.nodes[counter - unmatched_counter(plan_->graph, 0)];
    if (node.varies) scores.unmatched.push_back({node.label.name, node.as<Pack>()->unmatched_in, values});
  }
  return scores;
}

Scores Service::score(const StoredTable& given, const std::string& name) const {
  BadPlaces bad;
  const Table table = request_table(given, name, served_, bad);
  return score(table, std::move(bad));
}

}  // namespace graphynx::serving
