#pragma once

#include "plan/program.hpp"

namespace graphynx {

// Some consecutive elements of a tensor's row. They are put in one place only if something needs that.
struct Span {
  // A value of any width or, for a one-hot, the number of its category, from 1; 0 is none.
  Value value;
  u32 categories = 0;
};
using Spans = std::vector<Span>;

Value element_of(Assembler& code, const Spans& spans, std::size_t index, Kind kind);
std::vector<Value> elements_of(Assembler& code, const Spans& spans, Kind kind);

// The model's outputs, in the order of `model.outputs`.
std::vector<Spans> lower_model(const Model& model, std::vector<Spans> inputs, bool optimize, Assembler& code,
                               Program& program);

}  // namespace graphynx
