#pragma once

#include "expr/machine.hpp"
#include "models/ops/node.hpp"

// Element-wise tensor operations on the machine, from which constant folding and every device take their meaning.
// f16 and bf16 are computed in f32, and only a cast rounds to them.
namespace graphynx {

enum class Takes : u8 { anything, numbers, floats, bools };
Takes takes_of(TensorOp op);

Value lower_elementwise(Assembler& code, const TensorNode& node, std::vector<Value> operands);
Value lower_cast(Assembler& code, Value value, const DType& from, const DType& to);

// The primitive that adds one more element to a reduction, and the word that it starts from.
struct ReductionStep {
  u32 primitive;
  u64 identity;
};
ReductionStep step_of(TensorOp reduction, const DType& type);

}  // namespace graphynx
