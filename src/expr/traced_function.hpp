#pragma once

#include "expr/catalog.hpp"
#include "expr/tape.hpp"

namespace graphynx {

// A C++ kernel's body, as a function that expressions can call. It must outlive them.
struct TracedFunction : Function {
  TracedFunction(std::string_view kernel, Tape traced, int inputs);
  TracedFunction(const TracedFunction&) = delete;
  TracedFunction& operator=(const TracedFunction&) = delete;

  // What `name` refers to. No function of the catalog has a name like it.
  std::string label;
  Tape tape;
  Signature signature;
};

}  // namespace graphynx
