#include "runtime/phase_run.hpp"

#include <algorithm>
#include <numeric>

#include "core/tables.hpp"
#include "core/threads.hpp"
#include "formats/csv/piece_reader.hpp"
#include "runtime/lane.hpp"

namespace graphynx {
namespace {

class Feed {
 public:
  virtual ~Feed() = default;
  // Takes the next batch through a lane. Empty at the end. `sequence` is set before anything can throw.
  virtual std::optional<Delivery> next(Lane& lane, unsigned thread, u64& sequence) = 0;
  // More threads than this would find nothing to do.
  virtual u64 most_batches() const = 0;
};

class FileFeed final : public Feed {
 public:
  FileFeed(RunState& run, NodeId read, std::size_t batch_bytes)
      : trace_(run.trace),
        source_(*run.plan.graph.nodes[read].as<Read>()->source),
        batch_bytes_(batch_bytes),
        reader_(source_, batch_bytes, run.bad_rows.origin_id_of(read)) {}

  std::optional<Delivery> next(Lane& lane, unsigned thread, u64& sequence) override {
    csv::Piece piece;
    {
      const Trace::Span span(trace_, thread, "read");
      if (!reader_.next(piece, sequence, [&](std::size_t bytes) { return lane.staging(bytes); })) return {};
    }
    return lane.process(sequence, piece);
  }

  u64 most_batches() const override {
    const bool is_known = source_.can_reread() && std::ranges::none_of(source_.files, &SourceFile::is_compressed);
    return is_known ? source_.stored_bytes() / batch_bytes_ + source_.files.size() : ~u64{0};
  }

 private:
  Trace& trace_;
  const Source& source_;
  std::size_t batch_bytes_;
  csv::PieceReader reader_;
};

class ResultFeed final : public Feed {
 public:
  ResultFeed(std::shared_ptr<const TableParts> result, std::size_t batch_bytes) : result_(std::move(result)) {
    for (const Table& part : result_->parts()) {
      // A part of about the right size goes as it is, with no copy.
      const std::size_t batches = size_in_bytes(part) <= 2 * batch_bytes ? 1 : size_in_bytes(part) / batch_bytes;
      const std::size_t step = part.rows / batches + 1;
      for (std::size_t first = 0; first < part.rows; first += step)
        slices_.push_back({&part, first, std::min(step, part.rows - first)});
    }
  }

  std::optional<Delivery> next(Lane& lane, unsigned /*thread*/, u64& sequence) override {
    sequence = next_sequence_++;
    if (sequence >= slices_.size()) return {};
    const auto [part, first, count] = slices_[sequence];
    if (count == part->rows) return lane.process(sequence, *part);
    std::vector<u32> rows(count);
    std::iota(rows.begin(), rows.end(), static_cast<u32>(first));
    return lane.process(sequence, take_rows(*part, rows));
  }

  u64 most_batches() const override { return slices_.size() + (slices_.empty() ? 1 : 0); }

 private:
  struct Slice {
    const Table* part;
    std::size_t first;
    std::size_t rows;
  };

  std::shared_ptr<const TableParts> result_;
  std::vector<Slice> slices_;
  std::atomic<u64> next_sequence_ = 0;
};

class BufferFeed final : public Feed {
 public:
  BufferFeed(Spool spool, Table empty) : spool_(std::move(spool)), empty_(std::move(empty)) {}

  std::optional<Delivery> next(Lane& lane, unsigned /*thread*/, u64& sequence) override {
    std::unique_lock lock(mutex_);
    if (spool_.is_used_up()) return {};
    sequence = next_sequence_++;
    Table rows = empty_;
    spool_.get_table(rows);
    lock.unlock();
    return lane.process(sequence, rows);
  }

  u64 most_batches() const override { return ~u64{0}; }

 private:
  std::mutex mutex_;
  Spool spool_;
  Table empty_;
  u64 next_sequence_ = 0;
};

std::size_t batch_bytes_for(const RunState& run, const Phase& phase) {
  if (run.options.batch_bytes != 0) return run.options.batch_bytes;
  const DeviceSet& devices = run.plan.devices;
  std::size_t bytes = devices.devices.at(devices.host)->batch_bytes();
  for (const Stage& stage : phase.stages) bytes = std::max(bytes, devices.devices.at(stage.device)->batch_bytes());
  // A batch of a few long records would leave the vector lanes half empty.
  if (phase.feed == Phase::Feed::read) {
    constexpr std::size_t least_rows = 480;
    const std::size_t record_bytes = phase.stages[0].read()->source->typical_record_bytes;
    bytes = std::clamp(least_rows * record_bytes, bytes, 4 * bytes);
  }
  if (run.options.memory_limit == 0) return bytes;
  // A batch in flight takes several times its size: its columns, its output, and those that wait their turn.
  return std::clamp<std::size_t>(run.options.memory_limit / (std::size_t{32} * run.threads), 4096,
                                 std::max<std::size_t>(bytes, 4096));
}

std::unique_ptr<Feed> make_feed(RunState& run, std::size_t index) {
  const Phase& phase = run.plan.phases[index];
  const std::size_t batch_bytes = batch_bytes_for(run, phase);
  if (phase.feed == Phase::Feed::read) return std::make_unique<FileFeed>(run, phase.entry.node, batch_bytes);
  if (phase.feed == Phase::Feed::result)
    return std::make_unique<ResultFeed>(std::move(run.results.at(index)), batch_bytes);
  return std::make_unique<BufferFeed>(std::move(run.buffers.at(index)),
                                      empty_table(run.plan.graph, phase.entry.columns));
}

std::vector<std::unique_ptr<RunningStage>> start_stages(RunState& run, const Phase& phase) {
  const Trace::Span span(run.trace, 0, "start stages");
  std::vector<std::unique_ptr<RunningStage>> started;
  for (const Stage& stage : phase.stages) {
    StageSetup setup{{}, run.threads, run.options.optimize};
    for (const NodeId node : stage.nodes) {
      if (stage.node(node).as<Join>() != nullptr) setup.join_sides.push_back(&run.join_sides.at(node));
    }
    started.push_back(run.plan.devices.devices.at(stage.device)->start(StageView(stage), setup));
    for (const NodeId node : stage.nodes) run.join_sides.erase(node);
  }
  return started;
}

void drive(RunState& run, Feed& feed, Lane& lane, Committer& committer, unsigned thread) {
  while (!committer.should_stop()) {
    if (run.options.stop.stop_requested()) throw Cancelled("the run was cancelled");
    u64 sequence = 0;
    std::optional<Delivery> delivery;
    try {
      delivery = feed.next(lane, thread, sequence);
    } catch (...) {
      delivery.emplace().failure = std::current_exception();
    }
    if (!delivery) break;
    const Trace::Span span(run.trace, thread, "commit");
    committer.commit(sequence, std::move(*delivery));
    for (auto& [node, output] : run.outputs) output.write_back_some();
  }
  if (!committer.should_stop()) lane.finish_workers();
}

}  // namespace

void run_phase(RunState& run, std::size_t index) {
  const Phase& phase = run.plan.phases[index];
  const std::unique_ptr<Feed> feed = make_feed(run, index);
  const std::vector<std::unique_ptr<RunningStage>> stages = start_stages(run, phase);
  Committer committer(run);
  std::vector<std::unique_ptr<Lane>> lanes(std::min<u64>(run.threads, feed->most_batches()));
  on_threads(static_cast<unsigned>(lanes.size()), [&](unsigned thread) {
    try {
      lanes[thread] = std::make_unique<Lane>(run, phase, stages, committer, thread);
      drive(run, *feed, *lanes[thread], committer, thread);
    } catch (...) {
      committer.fail(std::current_exception());
    }
  });
  committer.rethrow_failure();
  run.bad_rows.end_phase();
  lanes[0]->finish_stages();
  for (const std::unique_ptr<Lane>& lane : lanes) {
    run.counts.add(lane->counts());
    if (phase.feed == Phase::Feed::read) run.records_read[phase.entry.node] += lane->counts().records;
  }
}

}  // namespace graphynx
