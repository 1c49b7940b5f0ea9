#pragma once

#include "graph/steps.hpp"

namespace graphynx::detail {

struct BuilderState {
  Script script;

  std::size_t add(Step step) {
    step.written_at = script.steps.size();
    script.steps.push_back(std::move(step));
    return script.steps.size() - 1;
  }
};

}  // namespace graphynx::detail
