#pragma once

#include "backends/cpu/tensors/onednn.hpp"

namespace graphynx::cpu {

// oneDNN takes maxima with an instruction that drops NaN. So this applies a convolution's relu itself, after `library`
// has done the rest, and does a max pooling without `library` if its input is not all finite.
Step with_nan_kept(Step library, const SlidingTask& task, unsigned threads);

}  // namespace graphynx::cpu
