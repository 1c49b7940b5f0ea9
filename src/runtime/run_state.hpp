#pragma once

#include <set>

#include "operators/sink.hpp"
#include "plan/plan.hpp"
#include "runtime/bad_rows.hpp"
#include "runtime/collected_rows.hpp"
#include "runtime/table_output.hpp"
#include "runtime/trace.hpp"

namespace graphynx {

struct Counts {
  std::map<const Stage*, Trace::Clock::duration> stage_times;
  u64 records = 0;
  u64 slow_rows = 0;
  u64 lines_skipped = 0;
  u64 bytes_read = 0;
  u64 bytes_to_device = 0;
  u64 bytes_from_device = 0;
  std::set<std::string> notes;

  void add(const Counts& other);
};

// All that one run owns, and that lasts from phase to phase.
struct RunState {
  RunState(const PhysicalPlan& physical, const RunOptions& run_options, const Tables& given, RunLinks run_links);

  TableOutput::Settings output_settings() const;
  // For one step.
  Resources resources_for(NodeId node, std::size_t batch_bytes);

  const PhysicalPlan& plan;
  const RunOptions& options;
  const Tables& inputs;
  const RunLinks links;
  unsigned threads;
  std::size_t buffer_budget;
  MemoryBudget memory;
  // By node.
  std::map<std::size_t, std::atomic<u64>> spilled_bytes;
  Trace trace;
  BadRows bad_rows;

  // By write node.
  std::map<std::size_t, TableOutput> outputs;
  std::map<std::size_t, CollectedRows> tables;
  // By join node.
  std::map<std::size_t, std::shared_ptr<RowStore>> join_sides;
  // By the phase that they feed: groups, and flows that must wait.
  std::map<std::size_t, std::shared_ptr<RowStore>> stores;
  // By node.
  std::map<std::size_t, std::unique_ptr<Sink>> sinks;

  Counts counts;
  // By node, and then by `unmatched_counter`.
  std::vector<u64> rows_out;
  std::map<NodeId, u64> records_read;
  // The entries of the phases that a limit has stopped.
  std::set<NodeId> stopped_early;
  Progress progress;
};

unsigned thread_count(const RunOptions& options);

}  // namespace graphynx
