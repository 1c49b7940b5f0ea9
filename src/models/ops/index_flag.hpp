#pragma once

#include "models/ops/node.hpp"

// A device cannot throw, so a model there tells of an index that is out of range by one more output.
namespace graphynx {

// An i32 that is not 0 if there was one. Null if there can be none.
TensorPtr index_flag_of(const TensorGraph& graph);

[[noreturn]] void fail_for_an_index();

}  // namespace graphynx
