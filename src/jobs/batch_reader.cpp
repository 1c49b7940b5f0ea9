#include <atomic>
#include <chrono>
#include <condition_variable>
#include <thread>

#include "base/stopping.hpp"
#include "jobs/batcher.hpp"
#include "jobs/graph_state.hpp"
#include "jobs/planning.hpp"
#include "runtime/executor.hpp"
#include "runtime/run_report.hpp"

namespace graphynx {

class BatchReader::State {
 public:
  State(const Graph& graph, const BatchOptions& options, RunOptions run_options, Tables inputs)
      : options_(checked(options)), run_options_(std::move(run_options)), inputs_(std::move(inputs)) {
    plan_ = plan_graph(graph.settled(run_options_).state()->bound.graph, run_options_);
    std::vector<NodeId> outputs;
    for (NodeId id = 0; id < plan_->graph.nodes.size(); ++id) {
      const Write* write = plan_->graph.nodes[id].as<Write>();
      if (write != nullptr && write->table) outputs.push_back(id);
    }
    if (outputs.size() != 1)
      throw PipelineError("batches come from one `output` step, but the graph has " + std::to_string(outputs.size()));
    output_ = outputs[0];
    schema = schema_of(*plan_->graph.nodes[output_].as<Write>());
    notes = early_notes(plan_->graph);
    options_.resident = options_.resident && resident::is_possible_on(plan_->devices.preferred);
    thread_ = std::jthread([this](const std::stop_token& dropped) { run(dropped); });
  }

  bool wait(std::chrono::duration<double> most) {
    std::unique_lock lock(mutex_);
    return changed_.wait_for(lock, most, [&] { return !batches_.empty() || has_ended_; });
  }

  std::optional<Table> next() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return !batches_.empty() || has_ended_; });
    if (batches_.empty() && failure_) std::rethrow_exception(failure_);
    if (batches_.empty()) return {};
    Table batch = std::move(batches_.front());
    batches_.pop_front();
    // A caller that has stopped the run only drains it.
    if (!run_options_.stop.stop_requested()) has_given_rows_ = true;
    changed_.notify_all();
    return batch;
  }

  const Report& report() {
    const std::scoped_lock lock(mutex_);
    if (!has_ended_ || failure_) throw PipelineError("there is no report until the last batch has been read");
    return report_;
  }

  Schema schema;
  std::vector<std::string> notes;

 private:
  static constexpr std::size_t most_waiting = 4;

  static BatchOptions checked(const BatchOptions& options) {
    if (options.shard >= options.shards)
      throw PipelineError(
          "there is no shard " + std::to_string(options.shard) + " among " + std::to_string(options.shards),
          "shards count from 0");
    if (options.drop_last && options.rows == 0) throw PipelineError("`drop_last` needs a number of rows");
    if (options.shuffle_rows > UINT32_MAX) throw PipelineError("a shuffle buffer holds fewer than 2^32 rows");
    return options;
  }

  void run(const std::stop_token& dropped) {
    std::stop_source stop;
    const std::stop_callback when_dropped(dropped, [&] { stop.request_stop(); });
    const std::stop_callback when_asked(std::exchange(run_options_.stop, stop.get_token()),
                                        [&] { stop.request_stop(); });
    Batcher batcher(options_, [&](Table batch) { hand_over(std::move(batch)); });
    RunLinks links{.keeps_resident = options_.resident, .has_given_rows = [&] { return has_given_rows_.load(); }};
    links.is_diverted = [&](const Port::Target& target) {
      return target.kind == Port::Target::Kind::write && target.index == output_;
    };
    links.divert = [&](Delivery::Parcel& part) {
      Table rows = to_table(std::move(part.rows));
      if (options_.resident) resident::move_to(rows, plan_->devices.preferred);
      batcher.add(std::move(rows));
    };
    const auto start = std::chrono::steady_clock::now();
    try {
      report_ = execute(*plan_, run_options_, inputs_, std::move(links));
      report_.tables.clear();
      batcher.finish();
      report_.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    } catch (...) {
      failure_ = std::current_exception();
    }
    const std::scoped_lock lock(mutex_);
    has_ended_ = true;
    changed_.notify_all();
  }

  void hand_over(Table batch) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, run_options_.stop, [&] { return batches_.size() < most_waiting; });
    throw_if_stopped(run_options_.stop);
    batches_.push_back(std::move(batch));
    changed_.notify_all();
  }

  BatchOptions options_;
  RunOptions run_options_;
  Tables inputs_;
  std::unique_ptr<const PhysicalPlan> plan_;
  NodeId output_ = 0;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<Table> batches_;
  // The thread sets the other two before this.
  bool has_ended_ = false;
  std::exception_ptr failure_;
  Report report_;
  std::atomic<bool> has_given_rows_ = false;
  std::jthread thread_;
};

BatchReader::BatchReader(const Graph& graph, BatchOptions options, RunOptions run_options, Tables inputs)
    : state_(std::make_unique<State>(graph, options, std::move(run_options), std::move(inputs))) {}
BatchReader::BatchReader(BatchReader&&) noexcept = default;
BatchReader& BatchReader::operator=(BatchReader&&) noexcept = default;
BatchReader::~BatchReader() = default;

const Schema& BatchReader::schema() const { return state_->schema; }
const std::vector<std::string>& BatchReader::notes() const { return state_->notes; }
std::optional<Table> BatchReader::next() { return state_->next(); }
bool BatchReader::wait(double seconds) const { return state_->wait(std::chrono::duration<double>(seconds)); }
const Report& BatchReader::report() const { return state_->report(); }

}  // namespace graphynx
