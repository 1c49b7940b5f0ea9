#pragma once

#include "backends/gpu/transfers.hpp"

namespace graphynx::gpu {

// Brings a part's rows back together with its counters, which saves a second wait for the device. Their number is not
// known by then, so they get the room that the last batch would have needed, and a little more.
class EarlyRows {
 public:
  EarlyRows(const CompiledStage& stage, const StageKernel& part)
      : stage_(stage), part_(part), exits_(part.exits.size()) {}

  // Lays out what a launch on so many rows will download after its first `bytes`. Returns the size of it all.
  u64 plan(u64 rows, u64 bytes);
  // Once the exit has been scanned. The download will start at `start`.
  void pack(Channel& channel, std::size_t exit, const Slab& slab, u64 start) const;
  // Gives nothing if the exit was not packed, or its rows did not fit.
  std::optional<Table> unpack(std::size_t exit, const ScannedSlab& rows, const char* downloaded);

 private:
  struct Guess {
    ScannedSlab last{};
    PackedRoom room{};
    u64 offset = 0;
  };

  const CompiledStage& stage_;
  const StageKernel& part_;
  std::vector<Guess> exits_;
};

}  // namespace graphynx::gpu
