#pragma once

#include "graph/nodes.hpp"

// Which devices the code of a `kernel` step is for.
namespace graphynx {

// Reads its files. Throws PipelineError if it has no code, or some in an unknown language.
void load_code(KernelStep& step);

// `wanted` if the step has code for it. Otherwise the first GPU that it has code for, then the CPU, then a software
// device. Throws PipelineError if there is none.
std::string device_for(const KernelStep& step, const std::optional<std::string>& wanted);

}  // namespace graphynx
