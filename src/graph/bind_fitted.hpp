#pragma once

#include "graph/step_binder.hpp"

namespace graphynx {

void bind_fitted(StepBinder& binder, const FittedStep& step);

}  // namespace graphynx
