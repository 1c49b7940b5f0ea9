#pragma once

#include <mutex>

#include "jobs/cluster/division.hpp"
#include "jobs/cluster/part_file.hpp"
#include "jobs/cluster/part_folders.hpp"
#include "runtime/fixed_work.hpp"

namespace graphynx::cluster {

// One run in parts. Every process plans the whole graph. A part reads its own files, and stops at the steps that merge.
// The leader reads none of those files, and is given what the parts have left.
class DividedPlan {
 public:
  // `divided` are reads, by their place in the builder. With `folders`, outputs stay in parts.
  DividedPlan(const Graph& graph, const std::vector<std::size_t>& divided, RunOptions options, std::size_t parts,
              std::optional<PartFolders> folders);

  const TypedGraph& graph() const { return plan_->graph; }
  std::size_t part_count() const { return portions_.size(); }
  // Equal in processes whose parts fit together.
  u64 fingerprint() const;

  // Records bad data and bad_cells, and is then false.
  bool run_part(std::size_t index, PartWriter& writer) const;
  // Throws csv::TypeGuessFailed as a run does.
  Report merge(std::span<const PartReader> parts) const;

 private:
  class PartRun;
  class MergingRun;

  bool stays_in_parts(NodeId id) const {
    const Write* write = graph().nodes[id].as<Write>();
    return folders_ && write != nullptr && !write->table && division_->is_spread(id);
  }

  RunOptions options_;
  std::optional<PartFolders> folders_;
  std::optional<Division> division_;
  std::unique_ptr<const PhysicalPlan> plan_;
  std::vector<Portion> portions_;
  mutable std::mutex fixing_;
  mutable std::optional<FixedWork> fixed_;
};

}  // namespace graphynx::cluster
