#include "operators/window/sliding.hpp"

#include <array>
#include <deque>
#include <set>
#include <stdexcept>

#include "base/portable.hpp"
#include "columns/decimals.hpp"

namespace graphynx {
namespace {

using Result = std::optional<Scalar>;

Scalar of_float(long double value) { return {gx_f64_bits(std::isnan(value) ? gx_nan() : static_cast<f64>(value))}; }

bool is_less(const DType& type, const Scalar& a, const Scalar& b) {
  return type.is_variable() ? a.text < b.text : rank_of_word(type, a.word) < rank_of_word(type, b.word);
}

// A fold says what one value is as a state, how two states combine, and what the last one means. A state that is
// made with no arguments stands for no values.
struct WholeSum {
  struct State {
    i128 sum = 0;
    u64 count = 0;
  };

  State of(const Column& values, std::size_t row) const {
    if (values.valid[row] == 0 || function.reduction == Reduction::count) return {0, values.valid[row]};
    return {values.dtype == DType::u64 ? i128{values.data_as<u64>()[row]} : i128{values.data_as<i64>()[row]}, 1};
  }
  static State join(const State& a, const State& b) { return {a.sum + b.sum, a.count + b.count}; }
  Result result(const State& state) const {
    if (function.reduction == Reduction::count) return Scalar{state.count};
    if (state.count == 0) return {};
    const DType& type = function.value->type;
    if (function.reduction == Reduction::average)
      return of_float(static_cast<long double>(state.sum) /
                      (static_cast<long double>(state.count) * static_cast<long double>(power_of_ten(type.scale()))));
    if (state.sum < range_of(type).min || state.sum > i128{range_of(type).max}) throw std::overflow_error(type.name());
    return Scalar{static_cast<u64>(state.sum)};
  }

  const Window::Function& function;
};

struct FloatSum {
  struct State {
    long double sum = 0;
    u64 count = 0;
  };

  static State of(const Column& values, std::size_t row) {
    return values.valid[row] != 0 ? State{values.data_as<f64>()[row], 1} : State{};
  }
  static State join(const State& a, const State& b) { return {a.sum + b.sum, a.count + b.count}; }
  Result result(const State& state) const {
    if (state.count == 0) return {};
    return of_float(function.reduction == Reduction::sum ? state.sum
                                                         : state.sum / static_cast<long double>(state.count));
  }

  const Window::Function& function;
};

struct Spread {
  struct State {
    long double mean = 0;
    long double squares = 0;
    u64 count = 0;
  };

  static State of(const Column& values, std::size_t row) {
    const f64 value = values.data_as<f64>()[row];
    return values.valid[row] != 0 ? State{value, std::isfinite(value) ? 0 : gx_nan(), 1} : State{};
  }
  static State join(const State& a, const State& b) {
    if (a.count == 0 || b.count == 0) return a.count == 0 ? b : a;
    const long double gap = b.mean - a.mean;
    const long double share = static_cast<long double>(b.count) / static_cast<long double>(a.count + b.count);
    return {a.mean + gap * share, a.squares + b.squares + gap * gap * share * static_cast<long double>(a.count),
            a.count + b.count};
  }
  Result result(const State& state) const {
    const std::optional<f64> spread = spread_of(function.reduction, state.squares, state.count);
    return spread ? Result(of_float(*spread)) : std::nullopt;
  }

  const Window::Function& function;
};

// The least, the greatest, the first or the last.
struct Choice {
  struct State {
    bool has_row = false;
    Result value = {};
  };

  State of(const Column& values, std::size_t row) const {
    return values.valid[row] != 0 ? State{true, value_at(values, row)} : State{!function.skips_nulls};
  }
  State join(const State& a, const State& b) const {
    if (!a.has_row || !b.has_row) return a.has_row ? a : b;
    if (is_pick(function.reduction)) return function.reduction == Reduction::first ? a : b;
    const DType& type = function.value->type;
    return (function.reduction == Reduction::minimum ? is_less(type, *b.value, *a.value)
                                                     : is_less(type, *a.value, *b.value))
               ? b
               : a;
  }
  static Result result(State state) { return std::move(state.value); }

  const Window::Function& function;
};

// Nothing is ever subtracted, so a huge value or a NaN leaves no trace once it is out of the frame. Each queue is two
// stacks: the newer values, with their total, and for each older one the total from it to the last of them.
template <class Fold>
class Folded final : public SlidingAggregate {
 public:
  explicit Folded(const Window::Function& function)
      : fold_{function}, only_grows_(function.frame.start.kind == Frame::Bound::Kind::unbounded) {}

  void clear() override {
    for (Queue& queue : queues_) {
      queue.older.clear();
      queue.newer.clear();
      queue.newer_total = {};
    }
  }

  void push(std::size_t side, const Column& values, std::size_t row) override {
    Queue& queue = queues_.at(side);
    State state = fold_.of(values, row);
    queue.newer_total = fold_.join(queue.newer_total, state);
    if (side != 0 || !only_grows_) queue.newer.push_back(std::move(state));
  }

  void pop(std::size_t side) override {
    Queue& queue = queues_.at(side);
    if (queue.older.empty()) {
      for (State total; !queue.newer.empty(); queue.newer.pop_back())
        queue.older.push_back(total = fold_.join(queue.newer.back(), total));
      queue.newer_total = {};
    }
    queue.older.pop_back();
  }

  Result result() override { return fold_.result(fold_.join(total_of(queues_[0]), total_of(queues_[1]))); }

 private:
  using State = Fold::State;
  struct Queue {
    std::vector<State> older;
    std::vector<State> newer;
    State newer_total;
  };

  State total_of(const Queue& queue) const {
    return queue.older.empty() ? queue.newer_total : fold_.join(queue.older.back(), queue.newer_total);
  }

  Fold fold_;
  bool only_grows_;
  std::array<Queue, 2> queues_;
};

// The values are in two ordered sets, of which the lower ends at the quantile.
class SlidingQuantile final : public SlidingAggregate {
 public:
  explicit SlidingQuantile(const Window::Function& function)
      : function_(function), lower_(Less{&function.value->type}), upper_(lower_) {}

  void clear() override {
    lower_.clear();
    upper_.clear();
    for (std::deque<Result>& queue : queues_) queue.clear();
  }

  void push(std::size_t side, const Column& values, std::size_t row) override {
    const Result& value =
        queues_.at(side).emplace_back(values.valid[row] != 0 ? Result(value_at(values, row)) : std::nullopt);
    if (value) set_for(*value).insert(*value);
  }

  void pop(std::size_t side) override {
    if (const Result& value = queues_.at(side).front()) set_for(*value).erase(set_for(*value).find(*value));
    queues_.at(side).pop_front();
  }

  Result result() override {
    if (lower_.empty() && upper_.empty()) return {};
    const QuantilePlace place(function_.reduction, function_.fraction, lower_.size() + upper_.size());
    while (lower_.size() <= place.low) lower_.insert(lower_.end(), upper_.extract(upper_.begin()));
    while (lower_.size() > place.low + 1) upper_.insert(upper_.begin(), lower_.extract(std::prev(lower_.end())));
    Scalar value = *lower_.rbegin();
    if (place.high != place.low) value.word = place.between(function_.value->type, value.word, upper_.begin()->word);
    return value;
  }

 private:
  struct Less {
    const DType* type;
    bool operator()(const Scalar& a, const Scalar& b) const { return is_less(*type, a, b); }
  };

  std::multiset<Scalar, Less>& set_for(const Scalar& value) {
    return lower_.empty() || lower_.key_comp()(*lower_.rbegin(), value) ? upper_ : lower_;
  }

  const Window::Function& function_;
  std::multiset<Scalar, Less> lower_;
  std::multiset<Scalar, Less> upper_;
  std::array<std::deque<Result>, 2> queues_;
};

}  // namespace

std::unique_ptr<SlidingAggregate> make_sliding(const Window::Function& function) {
  const Reduction reduction = function.reduction;
  if (is_quantile(reduction)) return std::make_unique<SlidingQuantile>(function);
  if (is_spread(reduction)) return std::make_unique<Folded<Spread>>(function);
  if (reduction > Reduction::average) return std::make_unique<Folded<Choice>>(function);
  if (reduction != Reduction::count && function.value->type.is_float())
    return std::make_unique<Folded<FloatSum>>(function);
  return std::make_unique<Folded<WholeSum>>(function);
}

}  // namespace graphynx
