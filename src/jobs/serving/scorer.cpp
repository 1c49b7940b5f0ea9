#include "base/task_pool.hpp"
#include "graph/builder.hpp"
#include "jobs/serving/service.hpp"

namespace graphynx {

struct Scorer::State {
  State(const GraphBuilder& builder, const ScorerOptions& options, RunOptions run_options)
      : pool(thread_count(run_options)),
        service(std::make_shared<serving::Service>(builder.state().script, options, std::move(run_options))) {}

  TaskPool pool;
  // Requests that wait keep it alive.
  std::shared_ptr<const serving::Service> service;
};

Scorer::Scorer(const GraphBuilder& builder, const ScorerOptions& options, RunOptions run_options)
    : state_(std::make_shared<State>(builder, options, std::move(run_options))) {}

const Schema& Scorer::input_schema() const { return state_->service->input(); }

const Schema& Scorer::output_schema() const { return state_->service->output(); }

const std::vector<std::string>& Scorer::notes() const { return state_->service->notes(); }

const Schema& Scorer::bad_row_schema() {
  static const Schema schema{{"index", TensorType::column(DType::u64)},
                             {"step", TensorType::column(DType::text)},
                             {"column", TensorType::column(DType::text)},
                             {"reason", TensorType::column(DType::text)}};
  return schema;
}

Scores Scorer::score(const Table& request) const { return state_->service->score(request, {}); }

Scores Scorer::score(const ArrowInput& request) const {
  return state_->service->score(*request.state(), request.name());
}

std::future<Scores> Scorer::score_async(Table request) const {
  const auto task = std::make_shared<std::packaged_task<Scores()>>(
      [service = state_->service, rows = std::move(request)] { return service->score(rows, {}); });
  std::future<Scores> scores = task->get_future();
  state_->pool.submit([task] { (*task)(); });
  return scores;
}

void Scorer::score_async(Table request, std::function<void(std::future<Scores>)> done) const {
  state_->pool.submit([service = state_->service, rows = std::move(request), then = std::move(done)] {
    std::packaged_task<Scores()> task([&] { return service->score(rows, {}); });
    task();
    then(task.get_future());
  });
}

std::string Scorer::explain(ExplainFormat format) const { return graphynx::explain(state_->service->plan(), format); }

}  // namespace graphynx
