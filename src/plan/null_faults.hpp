#pragma once

#include "expr/lowering.hpp"
#include "graph/nodes.hpp"

// What a row is told whose null has reached a place for numbers alone.
namespace graphynx {

inline Fault null_for_model() {
  return {"a model cannot take null",
          "if it was trained with missing values, give it `features`; if not, fill nulls with `coalesce` or filter "
          "them out"};
}

inline Fault null_in(const Pack& pack) {
  if (pack.is_for_model)
    return {"this model has no way to deal with a missing value", "fill nulls with `coalesce`, or filter them out"};
  return {"a tensor cannot hold null",
          "fill nulls with `coalesce`, filter them out, or give the tensor step `nulls: nan`"};
}

}  // namespace graphynx
