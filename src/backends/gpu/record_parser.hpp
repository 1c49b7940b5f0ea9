#pragma once

#include "backends/gpu/compiled_stage.hpp"
#include "formats/csv/slow_path.hpp"

namespace graphynx::gpu {

// Parses a piece on the device, and takes the records that the kernels flag down the slow path.
class RecordParser {
 public:
  RecordParser(const CompiledStage& stage, Channel& channel);

  // Queues the upload and the kernels. The piece's odd records must stay hidden until the queue has been waited for.
  Slab start(const csv::Piece& piece);
  // After that wait. Returns whether it changed the slab, so that work on it must be done again.
  bool settle_flagged_rows(csv::Piece& piece, const Slab& slab);

 private:
  std::vector<u64> flagged_records(const csv::Piece& piece);

  const CompiledStage& stage_;
  Channel& channel_;
  const Read& read_;
  csv::SlowPathParser slow_path_;
  Arena arena_;
  u64 flagged_at_ = 0;
  std::span<char> flagged_;
};

}  // namespace graphynx::gpu
