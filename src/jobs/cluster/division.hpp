#pragma once

#include "runtime/run_links.hpp"

// Which steps of a job run in its parts, and which after they have been merged.
namespace graphynx::cluster {

// The reads, by their place in the builder, whose files are divided: those whose rows flow to the `roots`, unless they
// are joined to a larger one. Their sources must be loaded.
std::vector<std::size_t> reads_to_divide(const Script& script, const std::vector<std::size_t>& roots);

// About so many, of about equal size, in input order. Only files of Parquet are cut, and only if `cuts_files`.
std::vector<FileRange> ranges_of(const Source& source, std::size_t count, bool cuts_files);

class Division {
 public:
  // Of a graph whose divided reads vary. Throws PipelineError for a step that needs rows of several parts at once.
  explicit Division(const TypedGraph& graph);

  // Whether its rows are in the parts.
  bool is_spread(NodeId id) const { return !reads_of_[id].empty(); }
  // Whether it takes such rows and gives those of the whole job.
  bool is_merge(NodeId id) const { return is_merge_[id]; }
  // In the order of the rows.
  std::vector<Portion> portions(const TypedGraph& graph, std::size_t count) const;

 private:
  void add(const TypedGraph& graph, NodeId id);
  void order_reads(const TypedGraph& graph);

  // For each node, the divided reads that its rows come from, in order.
  std::vector<std::vector<NodeId>> reads_of_;
  std::vector<bool> is_merge_;
  std::vector<NodeId> reads_;
};

}  // namespace graphynx::cluster
