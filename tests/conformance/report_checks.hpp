#pragma once

#include <graphynx/run.hpp>
#include <string>
#include <vector>

namespace graphynx::test {

// Each entry names a flow or one step. Writes, limits, samples and concats run on the CPU, and sorts anywhere. All
// other steps must run on the device under test.
struct Placement {
  std::vector<std::string> on_cpu = {};
  std::vector<std::string> anywhere = {};
};

// The placement on a device that reads no text. The plan may give it less only for the reasons that WebGPU is allowed.
Placement allow_for_webgpu(Placement placement, const Report& report, const std::string& plan);
bool is_webgpu(const std::string& device);

void expect_placement(const Report& report, const std::string& device, const Placement& placement);
void expect_counts_add_up(const Report& report, bool is_optimized);

}  // namespace graphynx::test
