#include "runtime/executor.hpp"

#include <algorithm>

#include "core/errors.hpp"
#include "formats/csv/side_road.hpp"
#include "formats/encoding.hpp"
#include "runtime/device_waker.hpp"
#include "runtime/input_table.hpp"
#include "runtime/phase_run.hpp"

namespace graphynx {
namespace {

void prepare(RunState& run) {
  const TypedGraph& graph = run.plan.graph;
  for (NodeId id = 0; id < graph.nodes.size(); ++id) {
    const Node& node = graph.nodes[id];
    if (const auto* input = node.as<Input>()) {
      in_step(node.label,
              [&] { run.records_read[id] = run.counts.rows_out[id] = checked_table(*input, run.inputs).rows; });
      run.counts.records += run.records_read[id];
    } else if (const auto* write = node.as<Write>(); write != nullptr && write->table) {
      run.tables[id] = empty_table(graph, ids_of(write->columns));
    } else if (write != nullptr) {
      run.outputs.try_emplace(id, *write, run.threads, 4 * run.buffer_budget);
    } else if (const auto* join = node.as<Join>()) {
      run.join_sides[id] = empty_table(graph, right_side_columns(*join));
    } else if (const auto* read = node.as<Read>()) {
      for (const SourceFile& file : read->source->files) {
        const u64 header_bytes = file.is_streamed() ? 0 : std::min(file.data_offset, file.stored_bytes);
        run.progress.bytes_done += header_bytes;
        run.progress.bytes_total += file.stored_bytes;
        run.counts.bytes_read += file.data_offset;
        run.counts.lines_skipped += file.lines_skipped_before_data;
      }
    }
  }
  for (std::size_t phase = 0; phase < run.plan.phases.size(); ++phase) {
    if (run.plan.phases[phase].feed == Phase::Feed::buffer) run.buffers.try_emplace(phase, run.buffer_budget);
    if (run.plan.phases[phase].feed == Phase::Feed::result) run.results[phase] = std::make_shared<TableParts>();
  }
}

// The last defence against a driver or a back end that loses rows: it runs before any output is replaced.
void check_counts(const RunState& run) {
  const std::vector<Node>& nodes = run.plan.graph.nodes;
  for (NodeId id = 0; id < nodes.size(); ++id) {
    const Node& node = nodes[id];
    if (node.inputs.empty() || node.as<Filter>() != nullptr || node.as<Join>() != nullptr ||
        node.as<Aggregate>() != nullptr)
      continue;
    const u64 given = run.counts.rows_out[node.inputs[0]];
    const u64 known = run.counts.rows_out[id] + run.bad_rows.rejected_by(id);
    if (known == given) continue;
    throw DeviceError(node.label.describe() + ": " + node.device + " was given " + std::to_string(given) +
                          " rows, but accounts for " + std::to_string(known),
                      "this is a fault in graphynx or in the device's driver; another --device may work");
  }
}

// A step's rows come in at its first node and go out at its last.
std::vector<StepReport> report_steps(const RunState& run) {
  const std::vector<Node>& nodes = run.plan.graph.nodes;
  std::map<std::size_t, StepReport> steps;
  for (NodeId id = 0; id < nodes.size(); ++id) {
    const Node& node = nodes[id];
    // The helper that converts a join's right-hand keys is not on the path of the step's rows.
    if (node.is_helper && node.label.kind == "join") continue;
    auto labels = node.twins;
    labels.emplace_back(node.step, node.label);
    for (const auto& [index, label] : labels) {
      const auto [entry, is_first] = steps.try_emplace(index);
      StepReport& step = entry->second;
      if (is_first)
        step = {label.name, std::string(label.kind), "",
                node.inputs.empty() ? run.records_read.at(id) : run.counts.rows_out[node.inputs[0]]};
      if (!node.is_helper) step.device = node.device;
      step.rows_out = run.counts.rows_out[id];
      step.rows_rejected += run.bad_rows.rejected_by(id);
    }
  }
  std::vector<StepReport> list;
  list.reserve(steps.size());
  for (auto& [index, step] : steps) list.push_back(std::move(step));
  return list;
}

std::vector<StageReport> report_stages(const RunState& run) {
  std::vector<StageReport> stages;
  for (const Phase& phase : run.plan.phases) {
    for (const Stage& stage : phase.stages) {
      StageReport& report = stages.emplace_back(stage.device);
      for (const NodeId id : stage.nodes) {
        const std::string& name = stage.node(id).label.name;
        if (report.steps.empty() || report.steps.back() != name) report.steps.push_back(name);
        for (const auto& [step, twin] : stage.node(id).twins) report.steps.push_back(twin.name);
      }
      report.thread_seconds = std::chrono::duration<double>(run.counts.stage_times.at(&stage)).count();
    }
  }
  return stages;
}

std::vector<std::string> notes_on_reads(const TypedGraph& graph) {
  std::vector<std::string> notes;
  for (const Node& node : graph.nodes) {
    const Read* read = node.as<Read>();
    if (read == nullptr) continue;
    const Source& source = *read->source;
    notes.insert(notes.end(), source.notes.begin(), source.notes.end());
    const auto recoded = std::ranges::find(source.files, windows_1252, &SourceFile::encoding);
    if (recoded != source.files.end()) notes.push_back(recoded->name() + " was read as Windows-1252");
    for (const Read::Field& field : read->fields) {
      if (const std::string& note = source.columns[field.position].note; !note.empty()) notes.push_back(note);
    }
  }
  return notes;
}

Report report_of(const RunState& run) {
  Report report;
  report.device = run.plan.devices.preferred;
  report.threads = run.threads;
  report.rows_read = run.counts.records;
  report.rows_rejected = run.bad_rows.total();
  report.rows_on_slow_path = run.counts.slow_rows;
  report.lines_skipped = run.counts.lines_skipped;
  report.bytes_read = run.counts.bytes_read;
  report.bytes_to_device = run.counts.bytes_to_device;
  report.bytes_from_device = run.counts.bytes_from_device;
  report.steps = report_steps(run);
  report.stages = report_stages(run);
  report.notes = notes_on_reads(run.plan.graph);
  for (const auto& [node, output] : run.outputs) {
    for (OutputReport& file : output.reports()) report.outputs.push_back(std::move(file));
    report.rows_written += run.counts.rows_out[node];
  }
  return report;
}

void publish(RunState& run, Report& report) {
  const Trace::Span span(run.trace, 0, "publish");
  const auto rejects = run.bad_rows.write_files();
  for (auto& [node, file] : run.outputs) file.close();
  for (const auto& [file, summary] : rejects) {
    file->publish();
    report.rejects.push_back(summary);
  }
  for (auto& [node, file] : run.outputs) file.publish();
  for (auto& [node, table] : run.tables) {
    report.rows_written += table.rows;
    report.tables[*run.plan.graph.nodes[node].as<Write>()->table] = std::move(table);
  }
}

}  // namespace

Report execute(const PhysicalPlan& plan, const RunOptions& options, const Tables& inputs) {
  RunState run(plan, options, inputs);
  std::optional<OutputFile> trace;
  if (!options.trace.empty()) trace.emplace(options.trace);
  prepare(run);
  try {
    const DeviceWaker waker(run);
    for (std::size_t phase = 0; phase < plan.phases.size(); ++phase) run_phase(run, phase);
  } catch (const csv::Misfit&) {
    throw;
  } catch (const DataError&) {
    // The rows that were set aside so far may explain the failure.
    for (const auto& [file, summary] : run.bad_rows.write_files()) file->publish();
    throw;
  }
  check_counts(run);
  Report report = report_of(run);
  publish(run, report);
  if (trace) {
    trace->write(run.trace.to_json());
    trace->close();
    trace->publish();
  }
  return report;
}

}  // namespace graphynx
