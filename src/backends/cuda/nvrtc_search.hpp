#pragma once

#include <string>
#include <vector>

namespace graphynx::cuda {

// Names to try loading for NVRTC of CUDA `major`, best first. GRAPHYNX_NVRTC, a file or a folder, replaces the search.
std::vector<std::string> nvrtc_candidates(int major);

}  // namespace graphynx::cuda
