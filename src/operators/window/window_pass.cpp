#include "operators/window/window_pass.hpp"

#include "operators/window/block_functions.hpp"
#include "operators/window/sliding_quantile.hpp"

// A stretch is cut into blocks, from its start. What a block needs to know of the others is worked out first, in a
// parallel pass of its own: where their peers start, and the aggregates of their values. Any thread can then evaluate
// any block, and reads only the rows near the two ends of its frames. So a partition of any length takes all threads
// and little memory, and the results do not depend on how the work was divided.
namespace graphynx {
namespace {

using BoundKind = Frame::Bound::Kind;

constexpr std::size_t usual_task_rows = 8 * block_rows;

class StretchEvaluator {
 public:
  StretchEvaluator(const Stretch& stretch, const WindowPass& pass, const Workspace& workspace)
      : stretch_(stretch), pass_(pass), workspace_(workspace), layout_(stretch, pass, workspace) {
    for (const WindowCall& call : pass.calls) {
      const bool has_steps = is_quantile(call.reduction);
      functions_.push_back(has_steps ? nullptr : make_block_function(call, stretch.rows, workspace));
      quantiles_.push_back(has_steps ? std::make_unique<SlidingQuantile>(call, stretch.rows, workspace) : nullptr);
    }
  }

  // A quantile sorts each task's frames anew, so long frames need long tasks.
  std::size_t task_rows() const {
    const bool has_long_quantile = std::ranges::any_of(
        pass_.calls, [](const WindowCall& call) { return is_quantile(call.reduction) && call.may_exceed(block_rows); });
    const u64 shared = stretch_.rows.rows() / ((has_long_quantile ? 2 : 4) * u64{workspace_.threads});
    const u64 fitting = workspace_.run_bytes() / (sizeof(u64) * (pass_.calls.size() + 2));
    return round_up(std::min({shared, fitting, has_long_quantile ? shared : usual_task_rows}) + 1, block_rows);
  }

  void run(RowRange task, const Emit& emit) const {
    const Chunk results = evaluate(task);
    // Only now is text copied, and no more of it at a time than fits.
    const std::size_t most_rows = workspace_.run_bytes() / pass_.result_row_bytes + 1;
    for (std::size_t done = 0; done < task.count; done += most_rows) {
      Chunk some = results.slice(done, std::min(most_rows, task.count - done));
      for (std::size_t i = 0; i < functions_.size(); ++i) {
        Vector& column = some.columns[i];
        if (gives_rows(i)) column = stretch_.rows.take(*pass_.calls[i].argument, {column.values<i64>(), some.rows});
      }
      emit(task.first + done, std::move(some));
    }
  }

 private:
  bool gives_rows(std::size_t i) const {
    return functions_[i] ? functions_[i]->gives_rows() : pass_.calls[i].result_type.is_variable();
  }

  Chunk evaluate(RowRange task) const {
    std::vector<VectorBuilder> builders;
    builders.reserve(functions_.size());
    for (std::size_t i = 0; i < functions_.size(); ++i)
      builders.emplace_back(gives_rows(i) ? DType::i64 : pass_.calls[i].result_type, 1, task.count);
    for (u64 first = task.first; first < task.first + task.count; first += block_rows) {
      FrameBlock block(layout_, first);
      for (std::size_t i = 0; i < functions_.size(); ++i) {
        if (functions_[i]) functions_[i]->append(block, builders[i]);
      }
    }
    Chunk results{{}, task.count};
    for (std::size_t i = 0; i < functions_.size(); ++i) {
      if (quantiles_[i]) quantiles_[i]->append(layout_, task, builders[i]);
      results.columns.push_back(builders[i].finish());
    }
    return results;
  }

  const Stretch& stretch_;
  const WindowPass& pass_;
  const Workspace& workspace_;
  StretchLayout layout_;
  // Each call has one of these.
  std::vector<std::unique_ptr<const BlockFunction>> functions_;
  std::vector<std::unique_ptr<const SlidingQuantile>> quantiles_;
};

}  // namespace

bool WindowCall::may_exceed(i64 rows) const {
  return frame.start.kind != BoundKind::rows || frame.end.kind != BoundKind::rows ||
         static_cast<i64>(frame.end.distance - frame.start.distance) >= rows;
}

bool WindowCall::needs_order_keys() const {
  const auto goes_by_keys = [](const Frame::Bound& bound) {
    return bound.kind == BoundKind::peers || bound.kind == BoundKind::range;
  };
  return reduction == Reduction::rank || reduction == Reduction::dense_rank || goes_by_keys(frame.start) ||
         goes_by_keys(frame.end) || frame.exclusion == FrameSyntax::Exclusion::group;
}

void evaluate_stretch(const Stretch& stretch, const WindowPass& pass, const Workspace& workspace, const Emit& emit) {
  const StretchEvaluator evaluator(stretch, pass, workspace);
  const u64 rows = stretch.rows.rows();
  const std::size_t step = evaluator.task_rows();
  workspace.for_each((rows + step - 1) / step, [&](std::size_t task) {
    evaluator.run({task * step, std::min<u64>(step, rows - task * step)}, emit);
  });
}

}  // namespace graphynx
