#pragma once

#include "runtime/delivery.hpp"

namespace graphynx {

class FixedWork;

// Some of the input of a divided job.
struct Portion {
  NodeId read;
  FileRange range;
};

inline bool is_write(const Port::Target& target) { return target.kind == Port::Target::Kind::write; }

// How a run is tied to its caller, if it does more than read and write files.
struct RunLinks {
  // Whether the rows for a target go to `divert` in its place.
  std::function<bool(const Port::Target&)> is_diverted = {};
  // These two see rows in input order, and one thread calls them at a time.
  std::function<void(Delivery::Parcel&)> divert = {};
  std::function<void(const Rejects&)> divert_rejects = {};
  // Whether the run makes the file of a write, or the rejects file of a read. Unless it is set, it does.
  std::function<bool(NodeId)> makes_file = {};
  // Bad rows of a caller's table go here, and do not stop the run.
  std::vector<BadRow>* input_faults = nullptr;
  // What need not be done again.
  const FixedWork* fixed = nullptr;
  // In a divided job, the reads that vary take only the portion, if there is one.
  detail::GroupExchange* exchange = nullptr;
  std::optional<Portion> portion = {};
  // The numbers of `output` steps may stay on their device.
  bool keeps_resident = false;
  // Whether the caller has been given rows. A run that is then stopped still writes its rejects so far.
  std::function<bool()> has_given_rows = {};

  // Rows outlive the run, so they must not be in memory that the caller has only lent.
  bool keeps_rows = false;

  bool diverts(const Port::Target& target) const { return is_diverted && is_diverted(target); }

  FileRange range_for(const TypedGraph& graph, NodeId read) const {
    if (exchange == nullptr || !graph.nodes[read].varies) return {};
    return portion && portion->read == read ? portion->range : FileRange{0, 0};
  }
};

}  // namespace graphynx
