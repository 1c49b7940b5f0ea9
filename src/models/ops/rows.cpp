#include "models/ops/rows.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/errors.hpp"
#include "models/ops/strided.hpp"

namespace graphynx {
namespace {

// An element belongs to row `index / repeats % rows`, by its index along the axis. Attention, for one, puts rows and
// heads in one axis.
struct RowAxis {
  i64 axis;
  i64 repeats = 1;

  bool operator==(const RowAxis&) const = default;
};

class RowTracker {
 public:
  explicit RowTracker(const TensorGraph& graph) : rows_(graph.inputs.at(0)->shape[0].size()) {
    for (const TensorPtr& input : graph.inputs) axes_[input.get()] = {0};
  }

  // False if it mixes rows.
  bool follow(const TensorNode& node) {
    if (std::ranges::none_of(node.inputs, [&](const TensorPtr& input) { return has_rows(*input); })) return true;
    const std::optional<RowAxis> found = axis_after(node);
    if (found) axes_[&node] = *found;
    return found.has_value();
  }

  bool starts_with_rows(const TensorNode& node) const {
    if (node.shape.rank() == 0 || node.shape[0] != rows_) return false;
    return has_rows(node) ? axes_.at(&node) == RowAxis{0} : is_same_for_all_rows(node, {0});
  }

 private:
  bool has_rows(const TensorNode& node) const { return axes_.contains(&node); }

  // Of a node that depends on no input.
  bool is_same_for_all_rows(const TensorNode& node, RowAxis at) const {
    if (at.axis < 0 || node.shape[at.axis] == 1) return true;
    const auto holds_for = [&](const TensorPtr& input) {
      return is_same_for_all_rows(*input, {at.axis - std::ssize(node.dims()) + std::ssize(input->dims()), at.repeats});
    };
    if (node.op == TensorOp::expand || is_elementwise(node.op)) return std::ranges::all_of(node.inputs, holds_for);
    if (node.op == TensorOp::gather && at.axis >= node.numbers[0] &&
        at.axis < node.numbers[0] + std::ssize(node.input(1).dims()))
      return is_same_for_all_rows(node.input(1), {at.axis - node.numbers[0], at.repeats});
    if (node.op != TensorOp::constant || node.dims()[at.axis] % (rows_ * at.repeats) != 0) return false;
    const i64 run = Strided::row_major(node.dims()).strides[at.axis] * at.repeats * static_cast<i64>(node.dtype.size());
    const auto* bytes = static_cast<const char*>(node.value.data());
    for (i64 first = 0; first < static_cast<i64>(node.value.byte_size()); first += run * rows_) {
      if (!std::equal(bytes + first, bytes + first + run * (rows_ - 1), bytes + first + run)) return false;
    }
    return true;
  }

  // For inputs that line up from their last axis.
  std::optional<RowAxis> common_axis(const TensorNode& node) const {
    const auto lead = [&](const TensorPtr& input) { return std::ssize(node.dims()) - std::ssize(input->dims()); };
    const TensorPtr& first =
        *std::ranges::find_if(node.inputs, [&](const TensorPtr& input) { return has_rows(*input); });
    const RowAxis common{axes_.at(first.get()).axis + lead(first), axes_.at(first.get()).repeats};
    for (const TensorPtr& input : node.inputs) {
      const RowAxis own{common.axis - lead(input), common.repeats};
      if (has_rows(*input) ? axes_.at(input.get()) != own : !is_same_for_all_rows(*input, own)) return {};
    }
    return common;
  }

  std::optional<RowAxis> after_reshape(const TensorNode& node, RowAxis from) const {
    const i64 run = Strided::row_major(node.input(0).dims()).strides[from.axis] * from.repeats;
    const Strided to = Strided::row_major(node.dims());
    for (i64 axis = 0; run > 0 && axis < std::ssize(to.dims); ++axis) {
      if (run % to.strides[axis] == 0 && to.strides[axis] * to.dims[axis] % (run * rows_) == 0)
        return RowAxis{axis, run / to.strides[axis]};
    }
    return {};
  }

  std::optional<RowAxis> after_gather(const TensorNode& node) const {
    const i64 axis = node.numbers[0];
    if (!has_rows(node.input(0)))
      return RowAxis{axis + axes_.at(&node.input(1)).axis, axes_.at(&node.input(1)).repeats};
    const RowAxis from = axes_.at(&node.input(0));
    if (has_rows(node.input(1)) || from.axis == axis) return {};
    return RowAxis{from.axis < axis ? from.axis : from.axis + std::ssize(node.input(1).dims()) - 1, from.repeats};
  }

  std::optional<RowAxis> after_matmul(const TensorNode& node) const {
    const i64 rank = std::ssize(node.dims());
    // The rows of the first matrix, and the columns of the second, do not meet the other's axis of that place.
    for (const i64 side : {0, 1}) {
      const TensorNode& own = node.input(side);
      if (!has_rows(own) || has_rows(node.input(1 - side))) continue;
      const RowAxis from = axes_.at(&own);
      if (from.axis == std::ssize(own.dims()) - 2 + side) return RowAxis{rank - 2 + side, from.repeats};
    }
    const std::optional<RowAxis> common = common_axis(node);
    return common && common->axis < rank - 2 ? common : std::nullopt;
  }

  std::optional<RowAxis> axis_after(const TensorNode& node) const {
    const auto unless = [](bool mixes, std::optional<RowAxis> axis) { return mixes ? std::nullopt : axis; };
    if (is_elementwise(node.op) || node.op == TensorOp::expand) return common_axis(node);
    if (node.op == TensorOp::gather) return after_gather(node);
    if (node.op == TensorOp::matmul) return after_matmul(node);
    if (node.op == TensorOp::concat) {
      const std::optional<RowAxis> common = common_axis(node);
      return unless(common && common->axis == node.numbers[0], common);
    }
    if (node.op == TensorOp::custom) {
      const auto is_apart = [&](const TensorPtr& input) { return !has_rows(*input) || starts_with_rows(*input); };
      return unless(!node.custom->keeps_rows_apart || !std::ranges::all_of(node.inputs, is_apart) ||
                        node.shape.rank() == 0 || node.shape[0] != rows_,
                    RowAxis{0});
    }
    if (node.op == TensorOp::convolution && has_rows(node.input(1))) return {};

    const RowAxis from = axes_.at(&node.input(0));
    const auto place = std::ranges::find(node.numbers, from.axis);
    if (node.op == TensorOp::reshape || node.op == TensorOp::flatten) return after_reshape(node, from);
    if (node.op == TensorOp::permute) return RowAxis{place - node.numbers.begin(), from.repeats};
    if (node.op == TensorOp::slice)
      return unless(from.axis == node.numbers[0] && (node.shape != node.input(0).shape || node.numbers[3] < 0), from);
    return unless(is_reduction(node.op) ? place != node.numbers.end() : from.axis != 0, from);
  }

  i64 rows_;
  std::unordered_map<const TensorNode*, RowAxis> axes_;
};

}  // namespace

std::optional<std::string> what_mixes_rows(const TensorGraph& graph) {
  RowTracker tracker(graph);
  for (const TensorPtr& node : graph.nodes()) {
    if (!tracker.follow(*node)) return fmt::format("its `{}` works across rows", to_string(node->op));
  }
  for (const TensorGraph::Output& output : graph.outputs) {
    if (!tracker.starts_with_rows(*output.value))
      return fmt::format("its output {} does not have the rows as its first dim", quote(output.name));
  }
  return {};
}

}  // namespace graphynx
