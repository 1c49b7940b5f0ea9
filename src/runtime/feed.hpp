#pragma once

#include "runtime/pipeline_worker.hpp"

namespace graphynx {

// One batch of a phase's input: records of CSV, rows, or what was decoded of another format.
struct InputBatch {
  u64 sequence = 0;
  csv::Piece records;
  std::optional<Chunk> rows;
  std::unique_ptr<DecodedBatch> decoded;
};

// Hands a phase's input to its threads.
class Feed {
 public:
  virtual ~Feed() = default;
  // False at the end. The sequence is set before anything can throw.
  virtual bool next(PipelineWorker& worker, InputBatch& batch) = 0;
  // More threads than this would find nothing to do.
  virtual u64 most_batches() const = 0;
  // By column of the phase's entry. It is empty if nothing is known.
  virtual std::vector<bool> never_null_columns() const { return {}; }
};

std::size_t batch_bytes_for(const RunState& run, const Phase& phase);
std::unique_ptr<Feed> make_feed(RunState& run, std::size_t index);

}  // namespace graphynx
