#include "runtime/run_report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "base/errors.hpp"
#include "io/encoding.hpp"

namespace graphynx {
namespace {

// A step's rows come in at its first node and go out at its last.
std::vector<StepReport> report_steps(const RunState& run) {
  const std::vector<Node>& nodes = run.plan.graph.nodes;
  std::map<std::size_t, StepReport> steps;
  for (NodeId id = 0; id < nodes.size(); ++id) {
    const Node& node = nodes[id];
    if (node.is_aside) continue;
    auto labels = node.twins;
    labels.emplace_back(node.step, node.label);
    for (const auto& [index, label] : labels) {
      const auto [entry, is_first] = steps.try_emplace(index);
      StepReport& step = entry->second;
      if (is_first)
        step = {label.name, std::string(label.kind), "",
                node.inputs.empty() ? run.records_read.at(id) : run.rows_out[node.inputs[0]]};
      for (const NodeId other : node.inputs | std::views::drop(1))
        step.rows_in += label.kind == "concat" ? run.rows_out[other] : 0;
      if (!node.is_helper) step.device = node.device;
      step.rows_out = run.rows_out[id];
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
      // A stage that was only a join, and a large one, has never run.
      if (const auto time = run.counts.stage_times.find(&stage); time != run.counts.stage_times.end())
        report.thread_seconds = std::chrono::duration<double>(time->second).count();
    }
  }
  return stages;
}

}  // namespace

std::vector<std::string> early_notes(const TypedGraph& graph) {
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
  report.notes = early_notes(run.plan.graph);
  report.notes.insert(report.notes.end(), run.counts.notes.begin(), run.counts.notes.end());
  for (NodeId id = 0; id < run.plan.graph.nodes.size(); ++id) {
    const Node& node = run.plan.graph.nodes[id];
    if (const auto* read = node.as<Read>()) {
      for (std::vector<std::string>* list : {&report.notes, &report.remarks})
        list->insert(list->end(), read->source->remarks.begin(), read->source->remarks.end());
    }
    const auto* pack = node.as<Pack>();
    if (const u64 values = run.rows_out[unmatched_counter(run.plan.graph, id)]; pack != nullptr && values != 0) {
      report.unmatched.push_back({node.label.name, pack->unmatched_in, values});
      report.notes.push_back(fmt::format("{}: {} {} of {} matched none of the stored categories", node.label.name,
                                         values, values == 1 ? "value" : "values", quote(pack->unmatched_in)));
    }
    const auto spilled = run.spilled_bytes.find(id);
    if (spilled != run.spilled_bytes.end() && spilled->second != 0)
      report.notes.push_back(spill_note(node.label.name, spilled->second));
  }
  for (const auto& [node, output] : run.outputs) {
    for (OutputReport& file : output.reports()) report.outputs.push_back(std::move(file));
    report.rows_written += run.rows_out[node];
  }
  return report;
}

}  // namespace graphynx
