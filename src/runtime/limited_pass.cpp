#include "runtime/limited_pass.hpp"

#include <algorithm>
#include <utility>

#include "base/stopping.hpp"
#include "base/threads.hpp"
#include "base/turns.hpp"
#include "formats/csv/slow_path.hpp"

// Threads work on their batches at once, and hold back all that those give. Then, in input order, each looks at what is
// still needed. A batch that neither fails nor meets the demand counts whole. In any other the thread must find the
// record that does so. It forgets its attempt, and bisects the batch in slices. So no step needs to know of limits, on
// any device, and a record past the last that was needed leaves no trace.
namespace graphynx {
namespace {

// An attempt holds more rows than may wait for their turn.
struct TooLarge {};

struct Attempt {
  Delivery delivery;
  Tally tally;
  std::exception_ptr failure;
};

class LimitedPass {
 public:
  LimitedPass(RunState& run, const Phase& phase, Scan& feed, const RunningStages& stages, RowDemand demand)
      : run_(run),
        phase_(phase),
        feed_(feed),
        stages_(stages),
        sinks_(ordered_sinks_of(run, phase)),
        demand_(std::move(demand)),
        rows_wanted_(demand_.rows_left()),
        likely_records_(rows_wanted_) {}

  void run() {
    const std::stop_callback passing_on(run_.options.stop, [&] { ending_.request_stop(); });
    std::vector<Tally> last_tallies(std::clamp<u64>(feed_.most_batches(), 1, run_.threads) + 1);
    // A small limit is often met by the first batch, and then no other thread need wake.
    has_ended_ = demand_.is_met();
    if (rows_wanted_ <= (1 << 16)) last_tallies.back() = Thread(*this, 0).run(1);
    on_threads(has_ended_ ? 1 : static_cast<unsigned>(last_tallies.size() - 1),
               [&](unsigned number) { last_tallies[number] = Thread(*this, number).run(Scan::unknown); });
    if (failure_) std::rethrow_exception(failure_);
    check_doubts();
    run_.bad_rows.end_phase();
    last_tallies.push_back(Thread(*this, 0).finish_stages());
    for (const Tally& tally : last_tallies) add_tally(run_, phase_, tally);
    if (demand_.is_met()) count_only_rows_taken();
  }

 private:
  class Thread {
   public:
    Thread(LimitedPass& pass, unsigned number)
        : pass_(pass),
          worker_(pass.run_, pass.phase_, pass.stages_, number,
                  {[this](u64, Delivery& large) { flush(large); }, true}) {}

    // Returns what its workers count as they finish.
    Tally run(u64 most_batches) {
      for (u64 taken = 0; taken < most_batches && !pass_.has_ended_ && take_batch();) ++taken;
      if (!has_failed_) worker_.finish_workers();
      return worker_.take_tally();
    }

    Tally finish_stages() {
      worker_.finish_stages();
      return worker_.take_tally();
    }

   private:
    // False once there is no more to do.
    bool take_batch() {
      u64 sequence = 0;
      std::unique_ptr<ScanBatch> batch;
      std::optional<Attempt> whole;
      std::exception_ptr failure;
      try {
        worker_.drop_failed_workers();
        batch = read(sequence);
        if (!batch) return false;
        throw_if_stopped(pass_.run_.options.stop);
        pass_.work_ahead();
        // Work on records that are probably not needed would be wasted, and may be a model's or a user's.
        const u64 in_hand = pass_.records_in_hand_ += batch->size();
        if (in_hand < pass_.likely_records_) whole = attempt(sequence, *batch);
      } catch (...) {
        failure = std::current_exception();
        has_failed_ = true;
      }
      if (!pass_.turns_.wait_for(sequence)) return false;
      try {
        if (failure) std::rethrow_exception(failure);
        commit(sequence, *batch, std::move(whole));
      } catch (...) {
        pass_.failure_ = std::current_exception();
        has_failed_ = true;
      }
      return pass_.end_turn(sequence);
    }

    std::unique_ptr<ScanBatch> read(u64& sequence) {
      // A pipe may have no more to give for a long time.
      const StopScope scope(pass_.ending_.get_token());
      return worker_.read(pass_.feed_, sequence);
    }

    void commit(u64 sequence, ScanBatch& batch, std::optional<Attempt> whole) {
      if (whole && !whole->failure && !pass_.demand_.is_met_by(whole->delivery)) {
        pass_.accept(*std::move(whole), batch.size());
      } else {
        whole.reset();
        commit_in_slices(sequence, batch);
      }
      pass_.records_in_hand_ -= batch.size();
    }

    void commit_in_slices(u64 sequence, ScanBatch& batch) {
      const RowDemand& demand = pass_.demand_;
      // A record before this one is known to fail or to meet the demand, unless `first` has passed it.
      std::size_t bound = 0;
      for (std::size_t first = 0; first < batch.size() && !demand.is_met();) {
        const std::size_t count =
            bound > first ? (bound - first + 1) / 2 : std::min<u64>(batch.size() - first, pass_.likely_records_);
        is_last_attempt_ = count == 1;
        Attempt some = attempt(sequence, *worker_.slice(batch, first, count));
        is_last_attempt_ = false;
        const bool needs_all = !demand.may_add_rows() && count <= demand.rows_left();
        if (count > 1 && (some.failure || (!needs_all && demand.is_met_by(some.delivery)))) {
          bound = first + count;
        } else {
          pass_.accept(std::move(some), count);
          first += count;
        }
      }
      if (demand.is_met()) return;
      Attempt end = attempt(sequence, *worker_.slice(batch, batch.size(), 0));
      end.delivery.stored_bytes = batch.stored_bytes;
      pass_.accept(std::move(end), 0);
      if (batch.failure) std::rethrow_exception(batch.failure);
    }

    // It throws only what no record is to blame for.
    Attempt attempt(u64 sequence, ScanBatch& batch) {
      Attempt made;
      try {
        worker_.begin(sequence, batch);
        made.delivery = worker_.process(sequence, batch);
      } catch (const Cancelled&) {
        throw;
      } catch (const DeviceError&) {
        throw;
      } catch (...) {
        made.failure = std::current_exception();
        worker_.abandon_batch();
      }
      made.tally = worker_.take_tally();
      return made;
    }

    // One record can give any number of rows. Those of an attempt that stands whatever it gives can be handed on.
    void flush(Delivery& large) {
      if (!is_last_attempt_) throw TooLarge();
      pass_.demand_.count(large);
      apply_parts(pass_.run_, large);
      pass_.work_ahead();
    }

    LimitedPass& pass_;
    PipelineWorker worker_;
    bool is_last_attempt_ = false;
    // Its workers may then be halfway through a change.
    bool has_failed_ = false;
  };

  void accept(Attempt attempt, std::size_t records) {
    if (attempt.failure) std::rethrow_exception(attempt.failure);
    const u64 left_before = demand_.rows_left();
    demand_.count(attempt.delivery);
    apply_delivery(run_, attempt.delivery);
    for (const auto& [column, cells] : attempt.tally.doubtful_cells) doubtful_cells_[column] += cells;
    add_tally(run_, phase_, attempt.tally);

    // The rest will probably take as many records for each row. While no row comes, the guess doubles.
    const u64 left = demand_.rows_left();
    records_ += records;
    records_without_rows_ = left == left_before ? records_without_rows_ + records : 0;
    const double for_each_row = static_cast<double>(records_ + 1) / static_cast<double>(rows_wanted_ - left + 1);
    likely_records_ = std::max(
        {static_cast<u64>(std::min(static_cast<double>(left) * for_each_row, 0x1p62)), records_without_rows_, u64{1}});
  }

  void work_ahead() const {
    for (Sink* sink : sinks_) sink->work_ahead();
  }

  // Returns whether the pass goes on.
  bool end_turn(u64 sequence) {
    if (!failure_ && !demand_.is_met()) {
      turns_.pass();
      return true;
    }
    has_ended_ = true;
    turns_.abandon_after(sequence);
    ending_.request_stop();
    return false;
  }

  // The rows of a caller's table and those of an aggregate have been counted beforehand.
  void count_only_rows_taken() {
    const NodeId entry = phase_.entry.node;
    run_.stopped_early.insert(entry);
    if (phase_.feed == Phase::Feed::input)
      run_.counts.records -= std::exchange(run_.records_read[entry], records_) - records_;
    if (phase_.feed == Phase::Feed::input || phase_.feed == Phase::Feed::result) run_.rows_out[entry] = records_;
  }

  // A whole scan judges this batch by batch, but here the batches must make no difference.
  void check_doubts() const {
    for (const auto& [column, cells] : doubtful_cells_) {
      const Source& source = *run_.plan.graph.nodes[phase_.entry.node].as<Read>()->source;
      if (!source.is_settled && csv::are_too_many(cells, *column, records_))
        throw csv::TypeGuessFailed("most cells of the column " + column->name + " are not " + column->type.name());
    }
  }

  RunState& run_;
  const Phase& phase_;
  Scan& feed_;
  const RunningStages& stages_;
  std::vector<Sink*> sinks_;
  Turns turns_;
  std::stop_source ending_;
  std::atomic<bool> has_ended_ = false;

  // Only the thread whose turn it is touches these.
  RowDemand demand_;
  const u64 rows_wanted_;
  u64 records_ = 0;
  u64 records_without_rows_ = 0;
  std::map<const SourceColumn*, u64> doubtful_cells_;
  std::exception_ptr failure_;

  // How many more records are probably needed, and how many threads have read and not committed.
  std::atomic<u64> likely_records_;
  std::atomic<u64> records_in_hand_ = 0;
};

}  // namespace

void run_limited_pass(RunState& run, const Phase& phase, Scan& feed, const RunningStages& stages, RowDemand demand) {
  LimitedPass(run, phase, feed, stages, std::move(demand)).run();
}

}  // namespace graphynx
