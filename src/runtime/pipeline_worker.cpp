#include "runtime/pipeline_worker.hpp"

#include <algorithm>
#include <utility>

#include "base/errors.hpp"
#include "base/stopping.hpp"
#include "columns/tables.hpp"

namespace graphynx {
namespace {

// A join can make any number of rows from one batch. Past this size they are handed on at once.
constexpr std::size_t largest_delivery = std::size_t{16} << 20;

std::vector<std::size_t> positions_in(const Port& port, const std::vector<ColumnId>& columns) {
  std::vector<std::size_t> positions;
  positions.reserve(columns.size());
  for (const ColumnId column : columns) {
    const auto found = std::ranges::lower_bound(port.columns, column);
    ensure(found != port.columns.end() && *found == column, "a port lacks a column, or is not in order of id");
    positions.push_back(found - port.columns.begin());
  }
  return positions;
}

}  // namespace

// One call into a stage. It routes what the stage makes, and takes the time that the stage itself spends.
class PipelineWorker::StageCall final : public Results {
 public:
  StageCall(PipelineWorker& worker, std::size_t stage)
      : owner_(worker), stage_(stage), time_(worker.counts_.stage_times[&worker.phase_.stages[stage]]) {}
  StageCall(const StageCall&) = delete;
  StageCall& operator=(const StageCall&) = delete;
  ~StageCall() override { time_ += Trace::Clock::now() - since_; }

  void emit(std::size_t output, Table rows) override { emit_chunk(output, to_chunk(std::move(rows))); }
  void emit_chunk(std::size_t output, Chunk&& rows) override {
    const Port& port = owner_.phase_.ports[stage_].at(output);
    ensure(rows.columns.size() == port.columns.size(), "a back end emitted other columns than its stage has");
    if (owner_.run_.plan.graph.nodes[port.node].as<Aggregate>() != nullptr)
      return owner_.run_.stores.at(port.targets.at(0).index)->add({0, owner_.pieces_++}, std::move(rows));
    time_ += Trace::Clock::now() - since_;
    owner_.route(port, std::move(rows));
    since_ = Trace::Clock::now();
  }
  void reject(BadRow row) override { owner_.delivery_.bad_rows.push_back({std::move(row)}); }
  void count_rows(u32 step, u64 rows) override { owner_.rows_out_[step] += rows; }
  void count_transfer(u64 bytes_to_device, u64 bytes_from_device) override {
    owner_.counts_.bytes_to_device += bytes_to_device;
    owner_.counts_.bytes_from_device += bytes_from_device;
  }

  void note(const std::string& text) override { owner_.counts_.notes.insert(text); }
  void trace(const DeviceCommand& command) override {
    const Stage& stage = owner_.phase_.stages[stage_];
    owner_.run_.trace.add_command(stage.device + " from " + stage.node(stage.nodes[0]).label.name, owner_.thread_,
                                  command);
  }

 private:
  PipelineWorker& owner_;
  std::size_t stage_;
  Trace::Clock::duration& time_;
  Trace::Clock::time_point since_ = Trace::Clock::now();
};

PipelineWorker::PipelineWorker(RunState& run, const Phase& phase, std::span<const std::shared_ptr<RunningStage>> stages,
                               Committer& committer, unsigned thread)
    : run_(run), phase_(phase), stages_(stages), committer_(committer), thread_(thread), workers_(stages.size()) {}

PipelineWorker::~PipelineWorker() = default;

Worker& PipelineWorker::worker(std::size_t stage) {
  if (!workers_[stage]) workers_[stage] = stages_[stage]->make_worker();
  return *workers_[stage];
}

void PipelineWorker::run_stage(std::size_t stage, const Batch& batch) {
  const Trace::Span span(run_.trace, thread_, phase_.stages[stage].device);
  StageCall results(*this, stage);
  worker(stage).process(batch, results);
}

void PipelineWorker::run_stage(std::size_t stage, Chunk rows) {
  if (worker(stage).takes_chunks()) return run_stage(stage, {nullptr, nullptr, sequence_, &rows});
  const Table table = to_table(std::move(rows));
  run_stage(stage, {&table, nullptr, sequence_});
}

Delivery::Parcel PipelineWorker::parcel_for(const Port& port, const Port::Target& target, const Chunk& rows) {
  const std::vector<Node>& nodes = run_.plan.graph.nodes;
  const auto with_columns = [&](const std::vector<ColumnId>& columns) {
    return Delivery::Parcel{target, {}, rows.pick(positions_in(port, columns)), {sequence_, pieces_++}};
  };
  if (target.kind == Port::Target::Kind::join_side)
    return with_columns(right_side_columns(*nodes[target.index].as<Join>()));
  if (target.kind == Port::Target::Kind::sink) return with_columns(run_.sinks.at(target.index)->inputs[target.input]);
  if (target.kind == Port::Target::Kind::phase) return with_columns(run_.plan.phases[target.index].entry.columns);
  const Trace::Span span(run_.trace, thread_, "format");
  const Write& write = *nodes[target.index].as<Write>();
  rows_out_[target.index] += rows.rows;
  if (write.table) return with_columns(ids_of(write.columns));
  return {target, encode_rows(write, rows, positions_in(port, ids_of(write.columns)),
                              positions_in(port, ids_of(write.partition_keys)))};
}

void PipelineWorker::route(const Port& port, Chunk rows) {
  throw_if_stopped(run_.options.stop);
  if (rows.rows == 0) return;
  for (const Port::Target& target : port.targets) {
    // The last reference lets a Column be moved and not copied.
    Chunk own = &target == &port.targets.back() ? std::exchange(rows, {}) : rows;
    if (target.kind == Port::Target::Kind::stage) {
      run_stage(target.index, std::move(own));
      continue;
    }
    Delivery::Parcel part = parcel_for(port, target, std::exchange(own, {}));
    if (!needs_order(run_, target)) {
      const Trace::Span span(run_.trace, thread_, "consume");
      apply_part(run_, std::move(part));
      continue;
    }
    delivery_.bytes += size_in_bytes(part.rows);
    for (const EncodedRows& encoded : part.encoded)
      delivery_.bytes += encoded.bytes.size() + encoded.text.size() + size_in_bytes(encoded.table);
    delivery_.parts.push_back(std::move(part));
  }
  if (delivery_.bytes > largest_delivery) committer_.flush(sequence_, delivery_);
}

bool PipelineWorker::begin(u64 sequence, csv::Piece& piece) {
  const Trace::Span span(run_.trace, thread_, "begin");
  const StageCall timing(*this, 0);
  return piece.rows != 0 && worker(0).begin({nullptr, &piece, sequence});
}

Delivery PipelineWorker::process(u64 sequence, csv::Piece& piece) {
  sequence_ = sequence;
  if (piece.rows != 0) run_stage(0, {nullptr, &piece, sequence});
  std::vector<LocatedRow> bad_rows = std::exchange(delivery_.bad_rows, {});
  for (BadRow& row : piece.bad_rows) bad_rows.push_back({std::move(row)});
  locate_in_piece(bad_rows, piece);
  delivery_.rejects = run_.bad_rows.format_rejects(bad_rows);
  delivery_.records = piece.rows - piece.lines_skipped;
  delivery_.stored_bytes = piece.stored_bytes;
  counts_.records += delivery_.records;
  counts_.slow_rows += piece.slow_rows;
  counts_.lines_skipped += piece.lines_skipped + piece.footer_lines;
  counts_.bytes_read += piece.bytes.size();
  return std::exchange(delivery_, {});
}

Delivery PipelineWorker::process(u64 sequence, Chunk rows) {
  sequence_ = sequence;
  if (phase_.feed == Phase::Feed::gathered) rows_out_[phase_.entry.node] += rows.rows;
  route(phase_.entry, std::move(rows));
  return std::exchange(delivery_, {});
}

Delivery PipelineWorker::process(u64 sequence, DecodedBatch& batch) {
  sequence_ = sequence;
  route(phase_.entry, batch.rows);
  delivery_.records = batch.rows.rows + batch.bad_rows.size();
  delivery_.stored_bytes = batch.stored_bytes;
  std::vector<LocatedRow> bad_rows = std::exchange(delivery_.bad_rows, {});
  for (BadRow& row : batch.bad_rows) bad_rows.push_back({std::move(row)});
  locate_in_batch(bad_rows, batch);
  delivery_.rejects = run_.bad_rows.format_rejects(bad_rows);

  rows_out_[phase_.entry.node] += batch.rows.rows;
  counts_.records += delivery_.records;
  counts_.lines_skipped += batch.lines_skipped;
  counts_.bytes_read += batch.bytes;
  return std::exchange(delivery_, {});
}

void PipelineWorker::finish_workers() {
  const Trace::Span span(run_.trace, thread_, "finish workers");
  for (std::size_t stage = 0; stage < workers_.size(); ++stage) {
    StageCall results(*this, stage);
    if (workers_[stage]) workers_[stage]->finish(results);
    workers_[stage].reset();
  }
}

void PipelineWorker::finish_stages() {
  const Trace::Span span(run_.trace, thread_, "finish stages");
  for (std::size_t stage = 0; stage < stages_.size(); ++stage) {
    StageCall results(*this, stage);
    stages_[stage]->finish(results);
  }
}

}  // namespace graphynx
