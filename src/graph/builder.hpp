#pragma once

#include "graph/steps.hpp"

namespace graphynx::detail {

struct BuilderState {
  Script script;

  // Returns the step's place in the script.
  std::size_t add(Step::Action action, std::vector<std::size_t> inputs = {},
                  std::vector<std::string> named_inputs = {});
};

}  // namespace graphynx::detail
