#pragma once

#include <unordered_map>

#include "runtime/committer.hpp"

namespace graphynx {

// One thread's path through a phase: a worker for each stage, and the routing between them.
class PipelineWorker {
 public:
  PipelineWorker(RunState& run, const Phase& phase, std::span<const std::shared_ptr<RunningStage>> stages,
                 Committer& committer, unsigned thread);
  PipelineWorker(const PipelineWorker&) = delete;
  PipelineWorker& operator=(const PipelineWorker&) = delete;
  ~PipelineWorker();

  std::span<char> staging(std::size_t bytes) { return worker(0).staging(bytes); }
  // Whether a device has begun on the piece, so that the next may be read before this one is processed.
  bool begin(u64 sequence, csv::Piece& piece);
  Delivery process(u64 sequence, csv::Piece& piece);
  Delivery process(u64 sequence, Chunk rows);
  Delivery process(u64 sequence, DecodedBatch& batch);
  void finish_workers();
  // Once every worker has finished its workers. Blocking steps leave their results with the run.
  void finish_stages();

  const Counts& counts() const { return counts_; }
  const std::unordered_map<NodeId, u64>& rows_out() const { return rows_out_; }

 private:
  class StageCall;

  Worker& worker(std::size_t stage);
  void run_stage(std::size_t stage, const Batch& batch);
  void run_stage(std::size_t stage, Chunk rows);
  Delivery::Parcel parcel_for(const Port& port, const Port::Target& target, const Chunk& rows);
  void route(const Port& port, Chunk rows);

  RunState& run_;
  const Phase& phase_;
  std::span<const std::shared_ptr<RunningStage>> stages_;
  Committer& committer_;
  unsigned thread_;
  std::vector<std::unique_ptr<Worker>> workers_;
  u64 sequence_ = 0;
  // Rises with each chunk that leaves, and so orders those of one batch.
  u64 pieces_ = 0;
  Delivery delivery_;
  Counts counts_;
  // Of this phase's nodes only, since a graph may have as many phases as nodes.
  std::unordered_map<NodeId, u64> rows_out_;
};

}  // namespace graphynx
