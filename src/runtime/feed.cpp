#include "runtime/feed.hpp"

#include <algorithm>
#include <utility>

#include "columns/origin.hpp"
#include "base/places.hpp"
#include "columns/tables.hpp"
#include "formats/csv/piece_reader.hpp"

namespace graphynx {
namespace {

class FileFeed final : public Feed {
 public:
  FileFeed(RunState& run, NodeId read, std::size_t batch_bytes)
      : source_(*run.plan.graph.nodes[read].as<Read>()->source),
        batch_bytes_(batch_bytes),
        reader_(source_, batch_bytes, run.bad_rows.origin_id_of(read), run.links.range_for(run.plan.graph, read),
                run.plan.graph.nodes[read].as<Read>()) {}

  bool next(PipelineWorker& worker, InputBatch& batch) override {
    return reader_.next(batch.records, batch.sequence, [&](std::size_t bytes) { return worker.staging(bytes); });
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
    DecodeRequest request{*read.source, {},
                          entry.node,   run.bad_rows.origin_id_of(entry.node),
                          batch_bytes,  run.links.range_for(run.plan.graph, entry.node)};
    const Places fields(read.fields, &Read::Field::column);
    for (const ColumnId id : entry.columns)
      request.positions.push_back(fields.contains(id) ? read.fields[fields.at(id)].position : DecodeRequest::origin);
    decoder_ = make_decoder(std::move(request));
  }

  bool next(PipelineWorker& /*worker*/, InputBatch& batch) override { return (batch.decoded = decoder_->next(batch.sequence)) != nullptr; }
  u64 most_batches() const override { return ~u64{0}; }

 private:
  std::unique_ptr<Decoder> decoder_;
};

class StoreFeed final : public Feed {
 public:
  // With an origin, rows gain a column that counts up from it.
  StoreFeed(std::shared_ptr<const TableStore> store, std::size_t batch_bytes, std::optional<u64> origin)
      : store_(std::move(store)), batch_bytes_(batch_bytes), next_origin_(origin) {}

  bool next(PipelineWorker& /*worker*/, InputBatch& batch) override {
    std::unique_lock lock(mutex_);
    batch.sequence = next_sequence_++;
    for (; !part_ || used_ == part_->rows; used_ = 0) {
      if (next_part_ == store_->size()) return false;
      part_ = store_->get(next_part_++);
    }
    // A part of about the right size goes as it is, with no copy.
    const std::size_t bytes = store_->bytes_of(next_part_ - 1);
    const std::size_t rows =
        std::min(part_->rows / (bytes <= 2 * batch_bytes_ ? 1 : bytes / batch_bytes_) + 1, part_->rows - used_);
    const std::size_t first = std::exchange(used_, used_ + rows);
    batch.rows = part_;
    const std::optional<u64> origin = next_origin_;
    if (next_origin_) *next_origin_ += rows;
    lock.unlock();
    if (rows == batch.rows->rows && !origin) return true;
    Table slice = slice_of(*batch.rows, first, rows);
    if (origin) slice.columns.push_back(numbered_from(*origin, rows));
    batch.rows = std::make_shared<Table>(std::move(slice));
    return true;
  }

  u64 most_batches() const override {
    u64 batches = 0;
    for (std::size_t part = 0; part < store_->size(); ++part) batches += 1 + store_->bytes_of(part) / batch_bytes_;
    return std::max<u64>(batches, 1);
  }

 private:
  std::shared_ptr<const TableStore> store_;
  std::size_t batch_bytes_;
  std::optional<u64> next_origin_;
  std::mutex mutex_;
  u64 next_sequence_ = 0;
  std::size_t next_part_ = 0;
  std::shared_ptr<const Table> part_;
  std::size_t used_ = 0;
};

class SinkFeed final : public Feed {
 public:
  SinkFeed(std::unique_ptr<Sink> sink, const Port& entry)
      : sink_(std::move(sink)), entry_(entry), outputs_(sink_->outputs), ahead_(sink_->next()) {}

  bool next(PipelineWorker& /*worker*/, InputBatch& batch) override {
    std::unique_lock lock(mutex_);
    batch.sequence = next_sequence_++;
    // After a failure, others find the end.
    const PendingRows pending = std::exchange(ahead_, {});
    if (!pending) return false;
    ahead_ = sink_->next();
    lock.unlock();
    Table given = pending();
    const auto rows = std::make_shared<Table>(Table{{}, given.rows});
    for (const ColumnId id : entry_.columns) rows->columns.push_back(std::move(given.columns.at(outputs_.at(id))));
    batch.rows = rows;
    return true;
  }

  u64 most_batches() const override { return ~u64{0}; }

 private:
  std::unique_ptr<Sink> sink_;
  const Port& entry_;
  Places outputs_;
  std::mutex mutex_;
  // The first call does most of the work, and so is made before other threads wait for it.
  PendingRows ahead_;
  u64 next_sequence_ = 0;
};

class InputFeed final : public Feed {
 public:
  InputFeed(const RunState& run, const Port& entry, std::size_t batch_bytes) {
    const Input& input = *run.plan.graph.nodes[entry.node].as<Input>();
    const Table& table = run.inputs.at(input.name);
    rows_ = table.rows;
    batch_rows_ = rows_ / (size_in_bytes(table) / batch_bytes + 1) + 1;
    first_origin_ = make_origin(run.bad_rows.origin_id_of(entry.node), 0);
    const Places fields(input.fields, &Read::Field::column);
    for (const ColumnId id : entry.columns)
      columns_.push_back(fields.contains(id) ? &table.columns[input.fields[fields.at(id)].position] : nullptr);
  }

  bool next(PipelineWorker& /*worker*/, InputBatch& batch) override {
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

}  // namespace

std::size_t batch_bytes_for(const RunState& run, const Phase& phase) {
  if (run.options.batch_bytes != 0) return run.options.batch_bytes;
  const DeviceSet& devices = run.plan.devices;
  std::size_t bytes = devices.devices.at(devices.host)->batch_bytes();
  for (const Stage& stage : phase.stages) bytes = std::max(bytes, devices.devices.at(stage.device)->batch_bytes());
  if (phase.feed == Phase::Feed::read) {
    const Source& source = *phase.stages[0].read()->source;
    const std::string& reader = phase.stages[0].device;
    // A reader off the host also pays for each batch's commands.
    const std::size_t wanted = std::max(devices.devices.at(reader)->least_batch_rows() * source.typical_record_bytes,
                                        reader == devices.host ? 0 : 2 * bytes);
    // Larger buffers take time to set up, which only many batches repay.
    const std::size_t repaid = source.stored_bytes() / (std::size_t{12} * run.threads);
    bytes = std::max(bytes, std::min({wanted, repaid, std::size_t{16} << 20, 8 * bytes}));
  }
  // Each column has a price in each batch, so with batches of one size the time would go by the square of their number.
  if (phase.feed == Phase::Feed::read || phase.feed == Phase::Feed::decoded) {
    const std::size_t columns = run.plan.graph.nodes[phase.entry.node].as<Read>()->fields.size();
    bytes = std::max(bytes, std::min(512 * columns, std::size_t{16} << 20));
  }
  // Each slice of each column has a price in Arrow's reader.
  if (phase.feed == Phase::Feed::decoded &&
      run.plan.graph.nodes[phase.entry.node].as<Read>()->source->format == FileFormat::parquet)
    bytes = std::max(bytes, std::size_t{2} << 20);
  // A model's rows may each be as large as a usual batch, and it wants several at a time.
  for (const Stage& stage : phase.stages) {
    const Node& root = stage.node(stage.nodes[0]);
    if (!root.is_stage_of_its_own() || root.as<Model>() == nullptr) continue;
    for (const ExprPtr& input : root.as<Model>()->inputs)
      bytes = std::max(bytes, std::min((stage.device == devices.host ? 16 : 64) * input->width * input->type.size(),
                                       std::size_t{64} << 20));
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
  if (phase.feed == Phase::Feed::decoded) return std::make_unique<DecodedFeed>(run, phase.entry, batch_bytes);
  if (phase.feed == Phase::Feed::input) return std::make_unique<InputFeed>(run, phase.entry, batch_bytes);
  if (phase.feed == Phase::Feed::gathered)
    return std::make_unique<SinkFeed>(std::move(run.sinks.at(phase.entry.node)), phase.entry);
  std::optional<u64> origin;
  // It is the last column, and a file has no use for it.
  const auto is_file = [&](const Port::Target& target) {
    return target.kind == Port::Target::Kind::write && !run.plan.graph.nodes[target.index].as<Write>()->table;
  };
  if (phase.feed == Phase::Feed::result && !std::ranges::all_of(phase.entry.targets, is_file))
    origin = make_origin(run.bad_rows.origin_id_of(phase.entry.node), 0);
  return std::make_unique<StoreFeed>(std::move(run.stores.at(index)), batch_bytes, origin);
}

}  // namespace graphynx
