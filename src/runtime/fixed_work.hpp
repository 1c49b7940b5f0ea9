#pragma once

#include "runtime/run_state.hpp"

namespace graphynx {

bool varies(const TypedGraph& graph, const Phase& phase);

// What is the same in all runs of a plan, done once: the phases that do not vary. Threads may share it.
class FixedWork {
 public:
  // A helper in a divided job leaves the rejects of side tables to its leader. For requests, it also starts each stage
  // that keeps nothing from batch to batch.
  enum class Use : u8 { parts, requests, resident_requests };

  FixedWork(const PhysicalPlan& plan, const RunOptions& options, Use use);

  // Gives a run the rows that its other phases wait for.
  void replay(RunState& run) const;
  // These two are null for what each run must make itself.
  std::shared_ptr<const RowStore> side_of(NodeId join) const;
  std::shared_ptr<RunningStage> started(const Stage& stage) const;
  const std::vector<std::string>& notes() const { return notes_; }

 private:
  void start_stages(RunState& run);

  std::vector<Delivery::Parcel> parts_;
  std::vector<u64> rows_out_;
  std::vector<std::string> notes_;
  std::map<std::size_t, std::shared_ptr<RowStore>> sides_;
  std::map<const Stage*, std::shared_ptr<RunningStage>> stages_;
};

}  // namespace graphynx
