#pragma once

#include <unordered_map>
#include <utility>

#include "runtime/committer.hpp"

namespace graphynx {

using RunningStages = std::vector<std::shared_ptr<RunningStage>>;

// What a thread has counted.
struct Tally {
  Counts counts;
  // Of its phase's nodes only, since a graph may have as many phases as nodes.
  std::unordered_map<NodeId, u64> rows_out;
  // As `ScanFindings` has them.
  std::map<const SourceColumn*, u64> doubtful_cells;
};

void add_tally(RunState& run, const Phase& phase, const Tally& tally);

// One thread's path through a phase: a worker for each stage, and the routing between them.
class PipelineWorker {
 public:
  struct Handover {
    // Takes the parts that a batch has given so far, once they have grown large.
    std::function<void(u64 sequence, Delivery&)> flush;
    // Even the rows that need no order wait in their delivery, so that a batch can be taken back.
    bool holds_all_rows = false;
  };

  PipelineWorker(RunState& run, const Phase& phase, const RunningStages& stages, unsigned thread, Handover handover);
  PipelineWorker(const PipelineWorker&) = delete;
  PipelineWorker& operator=(const PipelineWorker&) = delete;
  ~PipelineWorker();

  // As those of Scan and ScanBatch, with the memory that the first stage takes raw records from.
  std::unique_ptr<ScanBatch> read(Scan& feed, u64& sequence);
  std::unique_ptr<ScanBatch> slice(ScanBatch& batch, std::size_t first, std::size_t count);
  // Whether a device has begun on the batch, so that the next may be read before this one is processed.
  bool begin(u64 sequence, ScanBatch& batch);
  Delivery process(u64 sequence, ScanBatch& batch);
  // After `process` has thrown, so that it can be called again.
  void abandon_batch();
  // Between batches.
  void drop_failed_workers() { failed_workers_.clear(); }
  void finish_workers();
  // Once every worker has finished its workers. Blocking steps leave their results with the run.
  void finish_stages();

  Tally take_tally() { return std::exchange(tally_, {}); }

 private:
  class StageCall;

  Worker& worker(std::size_t stage);
  Staging staging();
  void run_stage(std::size_t stage, const Batch& batch);
  void run_stage(std::size_t stage, Chunk rows);
  Delivery::Parcel parcel_for(const Port& port, const Port::Target& target, const Chunk& rows);
  void route(const Port& port, Chunk rows);

  RunState& run_;
  const Phase& phase_;
  const RunningStages& stages_;
  unsigned thread_;
  Handover handover_;
  std::vector<std::unique_ptr<Worker>> workers_;
  // They may be halfway through a change, but the batch may still lie in their memory.
  std::vector<std::unique_ptr<Worker>> failed_workers_;
  // By stage.
  std::vector<std::size_t> output_row_bytes_;
  u64 sequence_ = 0;
  // Rises with each chunk that leaves, and so orders those of one batch.
  u64 pieces_ = 0;
  Delivery delivery_;
  Tally tally_;
};

}  // namespace graphynx
