#include "runtime/located_rows.hpp"

#include <algorithm>
#include <tuple>

#include "base/buffer.hpp"
#include "formats/csv/piece_reader.hpp"
#include "formats/csv/record.hpp"

namespace graphynx {
namespace {

constexpr std::size_t run_rows = 100'000;

// Merges sorted runs.
class RunReader {
 public:
  explicit RunReader(std::list<Spool> runs) : runs_(std::move(runs)) {
    for (Spool& run : runs_) read_from(run);
  }

  bool is_used_up() const { return heads_.empty(); }

  // The next rows whose origins are below `end`, up to a run's worth.
  std::vector<LocatedRow> take_below(u64 end) {
    std::vector<LocatedRow> rows;
    while (!heads_.empty() && heads_.begin()->first.origin < end && rows.size() < run_rows) {
      auto head = heads_.extract(heads_.begin());
      rows.push_back({std::move(head.key())});
      read_from(*head.mapped());
    }
    return rows;
  }

 private:
  void read_from(Spool& run) {
    if (run.is_used_up()) return;
    BadRow row{static_cast<u32>(run.get_number()), run.get_number(), {}, {}, {}};
    for (std::string* text : {&row.column, &row.reason, &row.hint}) run.get_array(*text);
    heads_.emplace(std::move(row), &run);
  }

  std::list<Spool> runs_;
  std::multimap<BadRow, Spool*, decltype(&comes_before)> heads_{comes_before};
};

}  // namespace

bool comes_before(const BadRow& a, const BadRow& b) {
  return std::tie(a.origin, a.step, a.reason) < std::tie(b.origin, b.step, b.reason);
}

void locate_in_piece(std::vector<LocatedRow>& rows, const csv::Piece& piece) {
  std::ranges::sort(rows, comes_before, &LocatedRow::bad);
  const CsvDialect& dialect = piece.dialect();
  csv::LineMark counted{0, 0};
  for (LocatedRow& row : rows) {
    const auto offset = static_cast<u32>(row.bad.origin - piece.first_origin);
    counted = std::ranges::max(counted, piece.mark_before(offset), {}, &csv::LineMark::offset);
    counted.lines += csv::count_byte(piece.text().substr(counted.offset, offset - counted.offset), dialect.newline);
    counted.offset = offset;
    row.line = piece.first_line + counted.lines;
    row.raw = csv::without_line_end(piece.record_at(offset));
  }
}

void locate_in_batch(std::vector<LocatedRow>& rows, const DecodedBatch& batch) {
  std::ranges::sort(rows, comes_before, &LocatedRow::bad);
  for (LocatedRow& row : rows) {
    DecodedBatch::Record record = batch.record_at(row.bad.origin);
    row.line = record.line;
    row.raw = std::move(record.raw);
  }
}

void LateRows::add(BadRow row) {
  rows_.push_back(std::move(row));
  if (rows_.size() == run_rows) close_run();
}

void LateRows::close_run() {
  std::ranges::sort(rows_, comes_before);
  Spool& run = runs_.emplace_back(std::size_t{64} << 10);
  for (const BadRow& row : rows_) {
    run.put_number(row.step);
    run.put_number(row.origin);
    for (const std::string* text : {&row.column, &row.reason, &row.hint}) run.put_array(*text);
  }
  rows_.clear();
}

void LateRows::drain(const Read* read, u32 first_origin_id, const FileRange& range,
                     const std::function<void(const std::vector<LocatedRow>&)>& take) {
  constexpr std::size_t batch_bytes = std::size_t{1} << 20;
  close_run();
  RunReader sorted(std::move(runs_));
  runs_.clear();
  const auto take_below = [&](u64 end, const auto& locate) {
    for (std::vector<LocatedRow> rows; !(rows = sorted.take_below(end)).empty(); take(rows)) locate(rows);
  };
  const bool can_reread = read != nullptr && read->source->can_reread();
  u64 sequence = 0;
  if (can_reread && read->source->is_decoded()) {
    DecodeRequest request{*read->source, {}, 0, first_origin_id, batch_bytes, range};
    for (const Read::Field& field : read->fields) request.positions.push_back(field.position);
    const std::unique_ptr<Decoder> decoder = make_decoder(std::move(request));
    for (std::unique_ptr<DecodedBatch> batch; !sorted.is_used_up() && (batch = decoder->next(sequence));)
      take_below(batch->end_origin, [&](std::vector<LocatedRow>& rows) { locate_in_batch(rows, *batch); });
  } else if (can_reread) {
    csv::PieceReader reader(*read->source, batch_bytes, first_origin_id, range);
    Buffer<char> buffer;
    const auto staging = [&](std::size_t bytes) { return std::span(buffer.reserve(bytes), bytes); };
    for (csv::Piece piece; !sorted.is_used_up() && reader.next(piece, sequence, staging);)
      take_below(piece.first_origin + piece.bytes.size(),
                 [&](std::vector<LocatedRow>& rows) { locate_in_piece(rows, piece); });
  }
  while (!sorted.is_used_up()) take(sorted.take_below(~u64{0}));
}

}  // namespace graphynx
