#include "runtime/executor.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/stopping.hpp"
#include "formats/csv/slow_path.hpp"
#include "runtime/batch_sizes.hpp"
#include "runtime/device_waker.hpp"
#include "runtime/fixed_work.hpp"
#include "runtime/input_table.hpp"
#include "runtime/phase_run.hpp"
#include "runtime/publishing.hpp"
#include "runtime/run_report.hpp"

namespace graphynx {
namespace {

// Takes only the count of a device's transfers.
class SortResults final : public Results {
 public:
  explicit SortResults(Counts& counts) : counts_(counts) {}

  void emit(std::size_t /*output*/, Table /*rows*/) override {
    broken_invariant("a device gave rows while it sorted keys");
  }
  void reject(BadRow /*row*/) override { broken_invariant("a device found a bad row while it sorted keys"); }
  void count_rows(u32 /*step*/, u64 /*rows*/) override {}
  void count_transfer(u64 bytes_to_device, u64 bytes_from_device) override {
    counts_.bytes_to_device += bytes_to_device;
    counts_.bytes_from_device += bytes_from_device;
  }

 private:
  Counts& counts_;
};

KeySorter device_sorter(RunState& run, const Node& node) {
  if (node.device == run.plan.devices.host) return {};
  return [&run, &device = *run.plan.devices.devices.at(node.device)](std::span<u64> keys) {
    SortResults results(run.counts);
    device.sort(keys, results);
  };
}

void check_share_rejected(const RunState& run, NodeId last) {
  const std::vector<Node>& nodes = run.plan.graph.nodes;
  std::vector<bool> is_before(last + 1);
  is_before[last] = true;
  u64 read = 0;
  u64 rejected = 0;
  for (NodeId id = last + 1; id-- > 0;) {
    if (!is_before[id]) continue;
    for (const NodeId input : nodes[id].inputs) is_before[input] = true;
    read += nodes[id].inputs.empty() ? run.records_read.at(id) : 0;
    rejected += run.bad_rows.rejected_by(id);
  }
  const double most = *nodes[last].as<Expect>()->max_rejected;
  if (rejected == 0 || static_cast<double>(rejected) / static_cast<double>(read) <= most) return;
  throw DataError(fmt::format("{}: {} of {} rows were rejected, which is more than the `max_rejected` of {}",
                              nodes[last].label.describe(), rejected, read, most),
                  "the rejects file has them, with their reasons");
}

void publish(RunState& run, Report& report) {
  const Trace::Span span(run.trace, 0, "publish");
  report.rejects = publish_outputs(run);
  for (auto& [node, table] : run.tables) {
    report.rows_written += run.rows_out[node];
    const Write& write = *run.plan.graph.nodes[node].as<Write>();
    ChunkedTable rows = std::move(table).finish(run.threads);
    if (run.options.chunked_results) {
      report.chunked_tables.insert_or_assign(*write.table, std::move(rows));
    } else {
      report.tables[*write.table] = std::move(rows).to_table();
    }
    report.schemas[*write.table] = schema_of(write);
  }
}

}  // namespace

void prepare(RunState& run) {
  const TypedGraph& graph = run.plan.graph;
  for (NodeId id = 0; id < graph.nodes.size(); ++id) {
    const Node& node = graph.nodes[id];
    if (const auto* input = node.as<Input>()) {
      in_step(node.label, [&] { run.records_read[id] = run.rows_out[id] = checked_table(*input, run.inputs).rows; });
      run.counts.records += run.records_read[id];
    } else if (const auto* write = node.as<Write>(); write != nullptr && write->table) {
      run.tables.try_emplace(id, empty_chunk(graph, ids_of(write->columns)));
    } else if (write != nullptr) {
      if (!run.links.makes_file || run.links.makes_file(id)) run.outputs.try_emplace(id, *write, run.output_settings());
    } else if (const auto* join = node.as<Join>(); join != nullptr && !join->is_asof) {
      run.join_sides[id] = std::make_shared<RowStore>(empty_chunk(graph, right_side_columns(*join)),
                                                      run.resources_for(id, 0).spill_settings());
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
  for (std::size_t index = 0; index < run.plan.phases.size(); ++index) {
    const Phase& phase = run.plan.phases[index];
    const Node& node = graph.nodes[phase.entry.node];
    Resources resources = run.resources_for(phase.entry.node, batch_bytes_for(run, phase));
    if (phase.feed == Phase::Feed::buffer)
      run.stores[index] =
          std::make_shared<RowStore>(empty_chunk(graph, phase.entry.columns), resources.waiting_settings());
    if (phase.feed == Phase::Feed::result)
      run.stores[index] =
          std::make_shared<RowStore>(empty_chunk(graph, defined_columns(node)), resources.spill_settings());
    if (phase.feed != Phase::Feed::gathered) continue;
    resources.on_device = device_sorter(run, node);
    run.sinks[phase.entry.node] = make_sink(graph, node, phase.entry.columns, std::move(resources));
  }
  if (run.links.fixed != nullptr) run.links.fixed->replay(run);
}

void check_counts(const RunState& run) {
  const std::vector<Node>& nodes = run.plan.graph.nodes;
  for (NodeId id = 0; id < nodes.size(); ++id) {
    const Node& node = nodes[id];
    const bool changes_rows = node.traits().rows != NodeTraits::Rows::kept;
    if (node.inputs.empty() || changes_rows || (run.links.fixed != nullptr && !node.varies)) continue;
    if (run.stopped_early.contains(id)) continue;
    u64 given = 0;
    for (const NodeId input : node.inputs) given += run.rows_out[input];
    const u64 known = run.rows_out[id] + run.bad_rows.rejected_by(id);
    if (known == given) continue;
    throw DeviceError(node.label.describe() + ": " + node.device + " was given " + std::to_string(given) +
                          " rows, but accounts for " + std::to_string(known),
                      "this is a fault in graphynx or in the device's driver; another --device may work");
  }
}

Report execute(const PhysicalPlan& plan, const RunOptions& options, const Tables& inputs, RunLinks links,
               const std::function<void(RunState&)>& before) {
  const StopScope scope(options.stop);
  RunState run(plan, options, inputs, std::move(links));
  std::optional<OutputFile> trace;
  if (!options.trace.empty()) trace.emplace(options.trace, options.sync);
  prepare(run);
  try {
    const DeviceWaker waker(run);
    if (before) before(run);
    for (std::size_t phase = 0; phase < plan.phases.size(); ++phase) run_phase(run, phase);
    for (NodeId id = 0; id < plan.graph.nodes.size(); ++id) {
      const auto* expect = plan.graph.nodes[id].as<Expect>();
      if (expect != nullptr && expect->max_rejected) check_share_rejected(run, id);
    }
    throw_if_stopped(options.stop);
  } catch (const csv::TypeGuessFailed&) {
    throw;
  } catch (const DataError&) {
    // The rows that were set aside so far may explain the failure.
    run.bad_rows.publish_files();
    throw;
  } catch (const Cancelled&) {
    // The rows that the caller has would otherwise have gaps that nothing accounts for.
    if (!run.links.has_given_rows || !run.links.has_given_rows()) throw;
    const StopScope unstoppable({});
    run.bad_rows.end_phase();
    run.bad_rows.publish_files();
    throw;
  }
  check_counts(run);
  Report report = report_of(run);
  publish(run, report);
  if (trace) {
    trace->write(run.trace.to_json());
    trace->finish_and_publish();
  }
  return report;
}

}  // namespace graphynx
