#include "runtime/feed.hpp"

#include <algorithm>

#include "core/origin.hpp"
#include "formats/csv/piece_reader.hpp"

namespace graphynx {
namespace {

class FileFeed final : public Feed {
 public:
  FileFeed(RunState& run, NodeId read, std::size_t batch_bytes)
      : source_(*run.plan.graph.nodes[read].as<Read>()->source),
        batch_bytes_(batch_bytes),
        reader_(source_, batch_bytes, run.bad_rows.origin_id_of(read)) {}

  bool next(Lane& lane, Fed& batch) override {
    return reader_.next(batch.records, batch.sequence, [&](std::size_t bytes) { return lane.staging(bytes); });
  }

  u64 most_batches() const override {
    const bool is_known = source_.can_reread() && std::ranges::none_of(source_.files, &SourceFile::is_streamed);
    return is_known ? source_.stored_bytes() / batch_bytes_ + source_.files.size() : ~u64{0};
  }

 private:
  const Source& source_;
  std::size_t batch_bytes_;
  csv::PieceReader reader_;
};

class DecodedFeed final : public Feed {
 public:
  DecodedFeed(const RunState& run, const Port& entry, std::size_t batch_bytes) {
    const Read& read = *run.plan.graph.nodes[entry.node].as<Read>();
    DecodeRequest request{*read.source, {}, entry.node, run.bad_rows.origin_id_of(entry.node), batch_bytes};
    for (const ColumnId id : entry.columns) {
      const auto field = std::ranges::find(read.fields, id, &Read::Field::column);
      request.positions.push_back(field != read.fields.end() ? field->position : DecodeRequest::origin);
    }
    decoder_ = make_decoder(std::move(request));
  }

  bool next(Lane& /*lane*/, Fed& batch) override { return (batch.decoded = decoder_->next(batch.sequence)) != nullptr; }
  u64 most_batches() const override { return ~u64{0}; }

 private:
  std::unique_ptr<Decoder> decoder_;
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

  bool next(Lane& /*lane*/, Fed& batch) override {
    batch.sequence = next_sequence_++;
    if (batch.sequence >= slices_.size()) return false;
    const auto [part, first, count] = slices_[batch.sequence];
    if (count == part->rows) {
      batch.rows = {result_, part};
      return true;
    }
    const auto rows = std::make_shared<Table>(Table{{}, count});
    for (const Column& column : part->columns) rows->columns.push_back(slice_of(column, first, count));
    batch.rows = rows;
    return true;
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

class InputFeed final : public Feed {
 public:
  InputFeed(const RunState& run, const Port& entry, std::size_t batch_bytes) {
    const Input& input = *run.plan.graph.nodes[entry.node].as<Input>();
    const Table& table = run.inputs.at(input.name);
    rows_ = table.rows;
    batch_rows_ = rows_ / (size_in_bytes(table) / batch_bytes + 1) + 1;
    first_origin_ = make_origin(run.bad_rows.origin_id_of(entry.node), 0);
    for (const ColumnId id : entry.columns) {
      const auto field = std::ranges::find(input.fields, id, &Read::Field::column);
      columns_.push_back(field != input.fields.end() ? &table.columns[field->position] : nullptr);
    }
  }

  bool next(Lane& /*lane*/, Fed& batch) override {
    batch.sequence = next_sequence_++;
    const std::size_t first = batch.sequence * batch_rows_;
    if (first >= rows_) return false;
    const auto rows = std::make_shared<Table>();
    rows->rows = std::min(batch_rows_, rows_ - first);
    for (const Column* column : columns_)
      rows->columns.push_back(column != nullptr ? slice_of(*column, first, rows->rows)
                                                : numbered_from(first_origin_ + first, rows->rows));
    batch.rows = rows;
    return true;
  }

  u64 most_batches() const override { return rows_ / batch_rows_ + 1; }

 private:
  // Null for the origin.
  std::vector<const Column*> columns_;
  std::size_t rows_;
  std::size_t batch_rows_;
  u64 first_origin_;
  std::atomic<u64> next_sequence_ = 0;
};

class BufferFeed final : public Feed {
 public:
  BufferFeed(Spool spool, Table empty) : spool_(std::move(spool)), empty_(std::move(empty)) {}

  bool next(Lane& /*lane*/, Fed& batch) override {
    const std::scoped_lock lock(mutex_);
    if (spool_.is_used_up()) return false;
    batch.sequence = next_sequence_++;
    const auto rows = std::make_shared<Table>(empty_);
    spool_.get_table(*rows);
    batch.rows = rows;
    return true;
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
  if (phase.feed == Phase::Feed::read) {
    const Source& source = *phase.stages[0].read()->source;
    const std::size_t wanted =
        devices.devices.at(phase.stages[0].device)->least_batch_rows() * source.typical_record_bytes;
    // Larger buffers take time to set up, which only many batches repay.
    const std::size_t repaid = source.stored_bytes() / (std::size_t{12} * run.threads);
    bytes = std::max(bytes, std::min({wanted, repaid, std::size_t{16} << 20, 8 * bytes}));
  }
  // Each slice of each column has a price in Arrow's reader.
  if (phase.feed == Phase::Feed::decoded &&
      run.plan.graph.nodes[phase.entry.node].as<Read>()->source->format == FileFormat::parquet)
    bytes = std::max(bytes, std::size_t{2} << 20);
  if (run.options.memory_limit == 0) return bytes;
  // A batch in flight takes several times its size: its columns, its output, and those that wait their turn.
  return std::clamp<std::size_t>(run.options.memory_limit / (std::size_t{32} * run.threads), 4096,
                                 std::max<std::size_t>(bytes, 4096));
}

}  // namespace

std::unique_ptr<Feed> make_feed(RunState& run, std::size_t index) {
  const Phase& phase = run.plan.phases[index];
  const std::size_t batch_bytes = batch_bytes_for(run, phase);
  if (phase.feed == Phase::Feed::read) return std::make_unique<FileFeed>(run, phase.entry.node, batch_bytes);
  if (phase.feed == Phase::Feed::decoded) return std::make_unique<DecodedFeed>(run, phase.entry, batch_bytes);
  if (phase.feed == Phase::Feed::input) return std::make_unique<InputFeed>(run, phase.entry, batch_bytes);
  if (phase.feed == Phase::Feed::result)
    return std::make_unique<ResultFeed>(std::move(run.results.at(index)), batch_bytes);
  return std::make_unique<BufferFeed>(std::move(run.buffers.at(index)),
                                      empty_table(run.plan.graph, phase.entry.columns));
}

}  // namespace graphynx
