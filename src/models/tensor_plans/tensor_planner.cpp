#include <algorithm>
#include <cstdlib>

#include "base/errors.hpp"
#include "models/ops/elementwise.hpp"
#include "models/ops/index_flag.hpp"
#include "models/ops/ops.hpp"
#include "models/tensor_plans/tensor_products.hpp"
#include "models/tensor_plans/tensor_windows.hpp"

namespace graphynx {
namespace {

// With the output and the parameters, that is all the buffers that WebGPU is sure to bind.
constexpr std::size_t most_operands = 6;
constexpr std::size_t largest_term = 48;
// Less is done before a library has been called.
constexpr i64 least_work_for_library = 1 << 17;

class TensorPlanner {
 public:
  TensorPlanner(TensorGraph graph, const TensorAbilities& abilities)
      : graph_(std::move(graph)), abilities_(abilities) {}

  TensorPlan run() && {
    const TensorPtr flag = index_flag_of(graph_);
    if (flag) graph_.outputs.push_back({"", flag});
    readers_ = readers_in(graph_);
    std::vector<u32> inputs;
    for (const TensorPtr& input : graph_.inputs) {
      inputs.push_back(writer_.add_buffer(storage_for(input->dtype), input->count(), false));
      terms_[input.get()] = stored_term(input->dtype, {inputs.back(), Strided::row_major(input->dims())});
    }
    for (const TensorPtr& node : graph_.nodes()) {
      if (!terms_.contains(node.get())) terms_[node.get()] = settled(*node, term_for(node));
    }
    std::vector<TensorPlan::Output> outputs;
    outputs.reserve(graph_.outputs.size());
    for (const auto& [name, node, labels] : graph_.outputs)
      outputs.push_back(
          {name, writer_.as_row_major(term_of(*node), storage_for(node->dtype)).buffer, node->dtype, node->dims()});
    const std::optional<u32> flag_buffer = flag ? std::optional(outputs.back().buffer) : std::nullopt;
    if (flag) outputs.pop_back();
    return std::move(writer_).finish(std::move(inputs), std::move(outputs), flag_buffer);
  }

 private:
  const Term& term_of(const TensorNode& node) {
    if (!terms_.contains(&node)) terms_[&node] = writer_.constant(node.value);
    return terms_.at(&node);
  }

  // What would be worked out more than once is stored.
  Term settled(const TensorNode& node, Term term) {
    const std::vector<const TensorNode*>& readers = readers_.at(&node);
    const bool has_one_reader = std::ranges::count(readers, readers[0]) == std::ssize(readers);
    if (!term.call || has_one_reader) return term;
    const bool feeds_library =
        std::ranges::any_of(readers, [&](const TensorNode* each) { return each != nullptr && is_for_library(*each); });
    return writer_.store(term, feeds_library ? abilities_.precision : storage_for(term.dtype));
  }

  bool is_for_library(const TensorNode& node) const {
    static const bool is_switched_off = std::getenv("GRAPHYNX_PORTABLE") != nullptr;
    if (is_switched_off || node.op < TensorOp::matmul || node.op > TensorOp::average_pool ||
        kind_of(node.dtype) != Kind::f32)
      return false;
    const bool is_pool = node.inputs.size() == 1;
    const Dims last = node.inputs.back()->dims();
    const i64 each = node.op == TensorOp::matmul ? last[last.size() - 2] : (is_pool ? 8 : count_of(last) / last[0]);
    return node.count() * each >= least_work_for_library && (node.op == TensorOp::matmul || last.size() == 4) &&
           abilities_.has_library_for(node);
  }

  Term term_for(const TensorPtr& pointer) {
    const TensorNode& node = *pointer;
    if (node.count() == 0) return {node.dtype, node.dims(), 0};
    if (node.op == TensorOp::constant) return writer_.constant(node.value);
    if (is_elementwise(node.op)) return elementwise(pointer);
    if (is_view(node.op)) return view(node);
    if (is_reduction(node.op)) return reduction(node);
    if (node.op == TensorOp::concat) return concat(node);
    if (node.op == TensorOp::matmul)
      return write_product(writer_, term_of(node.input(0)), term_of(node.input(1)), node.dims(),
                           is_for_library(node) ? std::optional(abilities_.precision) : std::nullopt);
    if (node.op == TensorOp::custom) return custom(pointer);
    if (node.op == TensorOp::gather) {
      const Term data = writer_.stored(term_of(node.input(0)));
      return writer_.gather(*data.plain(), node.dtype, writer_.cheap(term_of(node.input(1))), node.numbers[0],
                            node.dims());
    }
    if (node.op == TensorOp::forest) throw PipelineError("trees cannot be in a model that is too large to fuse");
    if (is_for_library(node)) return by_library(pointer);
    if (node.op != TensorOp::convolution) return write_pooling(writer_, node, term_of(node.input(0)));
    return write_convolution(writer_, node, term_of(node.input(0)), term_of(node.input(1)));
  }

  Term elementwise(const TensorPtr& node) {
    Term term{node->dtype, node->dims(), {}, {}, node};
    for (const TensorPtr& input : node->inputs) {
      Term& part = terms_.at(input.get());
      if (input->count() < node->count()) part = writer_.cheap(part);
      term.parts.push_back(part.broadcast_to(term.dims));
    }
    while (term.size() > largest_term || term.operands().size() > most_operands) {
      Term& largest = *std::ranges::max_element(term.parts, {}, &Term::size);
      largest = writer_.stored(largest);
    }
    return term;
  }

  Term view(const TensorNode& node) {
    const Term& from = term_of(node.input(0));
    if (node.op == TensorOp::reshape || node.op == TensorOp::flatten) return writer_.reshaped(from, node.dims());
    return *(node.op == TensorOp::expand ? writer_.cheap(from) : from).viewed(node.dims(), [&](const Strided& at) {
      return at.viewed_by(node);
    });
  }

  Term reduction(const TensorNode& node) {
    std::vector<i64> order = nn::axes_from(0, node.shape.rank());
    const auto reduced =
        std::ranges::stable_partition(order, [&](i64 axis) { return std::ranges::count(node.numbers, axis) == 0; });
    return writer_.reshaped(
        writer_.reduce(node.op, term_of(node.input(0)).permuted(order), order.size() - reduced.size()), node.dims());
  }

  Term concat(const TensorNode& node) {
    const bool is_fixed =
        std::ranges::all_of(node.inputs, [&](const TensorPtr& part) { return writer_.is_fixed(term_of(*part)); });
    const Access whole{writer_.add_buffer(storage_for(node.dtype), node.count(), is_fixed),
                       Strided::row_major(node.dims())};
    Access next = whole;
    for (const TensorPtr& part : node.inputs) {
      next.at.dims = part->dims();
      writer_.store_into(term_of(*part), next);
      next.at.offset += next.at.dims[node.numbers[0]] * next.at.strides[node.numbers[0]];
    }
    return stored_term(node.dtype, whole);
  }

  Term custom(const TensorPtr& node) {
    CustomTask task{
        node, {}, {writer_.add_buffer(node->dtype, node->count(), false), Strided::row_major(node->dims())}};
    for (const TensorPtr& input : node->inputs)
      task.inputs.push_back(writer_.as_row_major(term_of(*input), input->dtype).buffer);
    writer_.add(task);
    return stored_term(node->dtype, task.out);
  }

  std::optional<SlidingTask::Follower> as_follower(const TensorNode& next, const TensorNode& last,
                                                   std::span<const i64> order) {
    if (next.op == TensorOp::relu) return {{next.op}};
    if ((next.op != TensorOp::add && next.op != TensorOp::multiply) || next.shape != last.shape) return {};
    const TensorNode& other = next.input(&next.input(0) == &last ? 1 : 0);
    if (other.op != TensorOp::constant && !terms_.contains(&other)) return {};
    if (other.shape == last.shape) return {{next.op, writer_.as_dense(term_of(other), DType::f32, order)}};
    const Dims channels{1, last.shape[1].size(), 1, 1};
    if (other.shape.broadcast_with(shape_of(channels)) != shape_of(channels)) return {};
    return {{next.op, writer_.as_row_major(term_of(other).broadcast_to(channels), DType::f32)}};
  }

  Term by_library(const TensorPtr& node) {
    const std::vector<i64> order = abilities_.wants_channels_last ? std::vector<i64>{0, 2, 3, 1} : nn::axes_from(0, 4);
    const auto dense = [&](const TensorNode& input) {
      return writer_.as_dense(term_of(input), abilities_.precision, order);
    };
    SlidingTask task{node, dense(node->input(0)), {}, {0, Strided::dense(node->dims(), order)}};
    task.weights = node->op == TensorOp::convolution ? dense(node->input(1)) : task.x;
    std::vector<const TensorNode*> absorbed{node.get()};
    while (abilities_.takes_followers && node->op == TensorOp::convolution && task.followers.size() < 6) {
      const std::vector<const TensorNode*>& readers = readers_.at(absorbed.back());
      if (readers.size() != 1 || readers[0] == nullptr) break;
      std::optional<SlidingTask::Follower> follower = as_follower(*readers[0], *absorbed.back(), order);
      if (!follower) break;
      const bool is_last = follower->op == TensorOp::relu;
      if (is_last) follower->operand = task.x;
      task.followers.push_back(std::move(*follower));
      absorbed.push_back(readers[0]);
      if (is_last) break;
    }
    task.out.buffer = writer_.add_buffer(abilities_.precision, node->count(), false);
    writer_.add(task);
    for (const TensorNode* each : absorbed) terms_[each] = stored_term(node->dtype, task.out);
    return terms_.at(node.get());
  }

  TensorGraph graph_;
  const TensorAbilities& abilities_;
  std::unordered_map<const TensorNode*, std::vector<const TensorNode*>> readers_;
  std::unordered_map<const TensorNode*, Term> terms_;
  PlanWriter writer_;
};

}  // namespace

TensorPlan plan_tensors(TensorGraph graph, const TensorAbilities& abilities) {
  return TensorPlanner(std::move(graph), abilities).run();
}

}  // namespace graphynx
