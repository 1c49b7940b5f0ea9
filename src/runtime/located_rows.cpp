#include "runtime/located_rows.hpp"

#include <algorithm>
#include <tuple>

#include "base/buffer.hpp"
#include "formats/format.hpp"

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

void locate_in_batch(std::vector<LocatedRow>& rows, const ScanBatch& batch) {
  std::ranges::sort(rows, comes_before, &LocatedRow::bad);
  batch.locate(rows);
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
  if (read != nullptr && read->source->can_reread()) {
    ScanRequest request{.read = *read,
                        .positions = {},
                        .step = 0,
                        .first_origin_id = first_origin_id,
                        .batch_bytes = batch_bytes,
                        .range = range,
                        .may_stop = true};
    for (const Read::Field& field : read->fields) request.positions.push_back(field.position);
    const std::unique_ptr<Scan> scan = format_of(read->source->format).scan(std::move(request));
    Buffer<char> buffer;
    const Staging staging = [&](std::size_t bytes) { return std::span(buffer.reserve(bytes), bytes); };
    u64 sequence = 0;
    for (std::unique_ptr<ScanBatch> batch; !sorted.is_used_up() && (batch = scan->next(sequence, staging));) {
      for (std::vector<LocatedRow> rows; !(rows = sorted.take_below(batch->end_origin)).empty(); take(rows))
        locate_in_batch(rows, *batch);
    }
  }
  while (!sorted.is_used_up()) take(sorted.take_below(~u64{0}));
}

}  // namespace graphynx
