#include "models/ops/index_flag.hpp"

#include "base/errors.hpp"
#include "models/ops/ops.hpp"

namespace graphynx {

TensorPtr index_flag_of(const TensorGraph& graph) {
  std::optional<nn::Value> flag;
  for (const TensorPtr& node : graph.nodes()) {
    if (node->op != TensorOp::gather || node->numbers[1] == 0 || node->input(1).op == TensorOp::constant) continue;
    const i64 size = node->input(0).shape[node->numbers[0]].size();
    const nn::Value index = nn::cast(nn::Value(node->inputs[1]), DType::i64);
    const nn::Value own =
        nn::max(nn::cast((index < -size) | (index >= size), DType::i32), nn::axes_from(0, index.shape().rank()));
    flag = nn::maximum(flag.value_or(0), own);
  }
  return flag ? flag->node() : nullptr;
}

void fail_for_an_index() {
  throw DataError("an index is out of range for the table that the model looks it up in",
                  "check the ids against the model's vocabulary");
}

}  // namespace graphynx
