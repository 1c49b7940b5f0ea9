#pragma once

#include "columns/row_store.hpp"
#include "formats/format_writer.hpp"
#include "plan/plan.hpp"
#include "runtime/located_rows.hpp"
#include "runtime/rejects_file.hpp"

namespace graphynx {

// Each place that a phase sends rows to.
template <class Visit>
void for_each_target(const Phase& phase, const Visit& visit) {
  for (const Port::Target& target : phase.entry.targets) visit(target);
  for (const std::vector<Port>& ports : phase.ports) {
    for (const Port& port : ports) {
      for (const Port::Target& target : port.targets) visit(target);
    }
  }
}

// Bad rows of one read, ready for its rejects file.
struct Rejects {
  RejectLines lines;
  std::vector<NodeId> steps;
};

// What one batch gives to files and to later phases.
struct Delivery {
  struct Parcel {
    Port::Target target;
    // Bytes for a write, or else rows.
    std::vector<EncodedRows> encoded = {};
    Chunk rows = {};
    Position position = {};
  };

  std::vector<Parcel> parts;
  std::size_t bytes = 0;
  Rejects rejects;
  // Those whose piece is gone, so that their lines are not yet known.
  std::vector<LocatedRow> bad_rows;
  u64 records = 0;
  u64 stored_bytes = 0;
  std::exception_ptr failure;
};

}  // namespace graphynx
