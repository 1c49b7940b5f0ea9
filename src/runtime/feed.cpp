#include "runtime/feed.hpp"

#include <algorithm>
#include <utility>

#include "base/places.hpp"
#include "base/spin.hpp"
#include "columns/origin.hpp"
#include "columns/tables.hpp"
#include "formats/csv/piece_reader.hpp"
#include "graph/stored_table.hpp"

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
                          batch_bytes,  run.links.range_for(run.plan.graph, entry.node),
                          run.threads};
    const Places fields(read.fields, &Read::Field::column);
    for (const ColumnId id : entry.columns)
      request.positions.push_back(fields.contains(id) ? read.fields[fields.at(id)].position : DecodeRequest::origin);
    const Source& source = *read.source;
    if (source.files[0].is_in_memory) {
      const SourceFile& file = source.files[0];
      if (const std::optional<u64> rows = file.stored->rows_in_memory; rows && batch_bytes > (1 << 20))
        most_batches_ = *rows / 8192 + 1;
      for (const u32 position : request.positions) {
        const u32 field = position != DecodeRequest::origin ? file.layout->positions[position] : CsvLayout::absent;
        is_never_null_.push_back(position == DecodeRequest::origin ||
                                 (field != CsvLayout::absent && !file.layout->dialect.nulls &&
                                  file.stored->fields[field].is_never_null &&
                                  file.stored->fields[field].type == source.columns[position].type));
      }
    }
    decoder_ = make_decoder(std::move(request));
  }

  bool next(PipelineWorker& /*worker*/, InputBatch& batch) override {
    return (batch.decoded = decoder_->next(batch.sequence)) != nullptr;
  }
  u64 most_batches() const override { return most_batches_; }
  std::vector<bool> never_null_columns() const override { return is_never_null_; }

 private:
  std::unique_ptr<Decoder> decoder_;
  u64 most_batches_ = ~u64{0};
  std::vector<bool> is_never_null_;
};

class StoreFeed final : public Feed {
 public:
  // With an origin, rows gain a column that counts up from it. Without one, no message will need the rows again.
  StoreFeed(std::shared_ptr<RowStore> store, std::size_t batch_bytes, std::optional<u64> origin)
      : store_(std::move(store)), origin_(origin) {
    store_->seal();
    for (std::size_t part = 0; part < store_->size(); ++part) {
      // A part of about the right size goes as it is. So does one that has to be read from disk.
      const std::size_t rows = store_->rows_of(part);
      const std::size_t cuts = store_->bytes_of(part) / batch_bytes;
      const std::size_t step = cuts <= 2 || !store_->is_in_memory(part) ? rows : rows / cuts + 1;
      for (std::size_t first = 0; first < rows; first += step)
        slices_.push_back({part, first, std::min(step, rows - first)});
    }
  }

  bool next(PipelineWorker& /*worker*/, InputBatch& batch) override {
    batch.sequence = next_sequence_++;
    if (batch.sequence >= slices_.size()) return false;
    const auto [part, first, rows] = slices_[batch.sequence];
    batch.rows = !origin_ && rows == store_->rows_of(part) ? store_->take(part) : store_->get(part).slice(first, rows);
    if (origin_) batch.rows->columns.push_back(row_numbers(*origin_ + store_->first_row_of(part) + first, rows));
    return true;
  }

  u64 most_batches() const override { return slices_.size(); }

  std::vector<bool> never_null_columns() const override {
    std::vector<bool> flags(store_->shape().columns.size() + (origin_ ? 1 : 0), true);
    for (std::size_t column = 0; column < store_->shape().columns.size(); ++column)
      flags[column] = !store_->has_nulls(column);
    return flags;
  }

 private:
  struct Slice {
    std::size_t part;
    std::size_t first;
    std::size_t rows;
  };

  std::shared_ptr<RowStore> store_;
  std::optional<u64> origin_;
  std::vector<Slice> slices_;
  std::atomic<u64> next_sequence_ = 0;
};

class SinkFeed final : public Feed {
 public:
  SinkFeed(std::unique_ptr<Sink> sink, const Port& entry) : sink_(std::move(sink)) {
    for (const Places outputs(sink_->outputs); const ColumnId id : entry.columns) places_.push_back(outputs.at(id));
    sink_->combine();
    most_batches_ = sink_->most_chunks();
  }

  bool next(PipelineWorker& /*worker*/, InputBatch& batch) override {
    std::unique_lock lock = lock_soon(mutex_);
    batch.sequence = next_sequence_++;
    // After a failure, others find the end.
    if (std::exchange(has_ended_, true)) return false;
    const PendingRows pending = sink_->next();
    if (!pending) return false;
    has_ended_ = false;
    lock.unlock();
    const Chunk given = pending();
    batch.rows = given.rows != 0 ? given.pick(places_) : Chunk();
    return true;
  }

  u64 most_batches() const override { return most_batches_; }

 private:
  std::unique_ptr<Sink> sink_;
  std::vector<std::size_t> places_;
  u64 most_batches_ = 0;
  std::mutex mutex_;
  bool has_ended_ = false;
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
    Chunk* const rows = &batch.rows.emplace();
    rows->rows = std::min(batch_rows_, rows_ - first);
    for (const Column* column : columns_)
      rows->columns.push_back(column != nullptr ? view_of(*column, first, rows->rows)
                                                : row_numbers(first_origin_ + first, rows->rows));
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
  // Rows in memory are not copied, and the CPU takes them through its cache in blocks whatever the batch.
  const Read* const read = run.plan.graph.nodes[phase.entry.node].as<Read>();
  const auto runs_in_blocks = [&](const Stage& stage) {
    return stage.device == devices.host && !stage.node(stage.nodes[0]).is_stage_of_its_own();
  };
  if (phase.feed == Phase::Feed::decoded && read->source->files[0].is_in_memory &&
      std::ranges::all_of(phase.stages, runs_in_blocks))
    bytes = std::max(bytes, std::size_t{4} << 20);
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
  const std::shared_ptr<RowStore>& store = run.stores.at(index);
  if (phase.feed == Phase::Feed::result) run.rows_out[phase.entry.node] += store->rows();
  if (phase.entry.columns.size() > store->shape().columns.size()) {
    origin = make_origin(run.bad_rows.origin_id_of(phase.entry.node), 0);
    run.bad_rows.remember_groups(phase.entry.node, store);
  }
  return std::make_unique<StoreFeed>(std::move(run.stores.at(index)), batch_bytes, origin);
}

}  // namespace graphynx
