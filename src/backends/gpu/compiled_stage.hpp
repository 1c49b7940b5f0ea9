#pragma once

#include "backends/gpu/generator.hpp"
#include "backends/gpu/gpu.hpp"
#include "base/places.hpp"

namespace graphynx::gpu {

// What the workers of a stage share: its kernels, and its tables on the device.
struct CompiledStage {
  CompiledStage(Gpu& device, const Stage& stage, const StageSetup& setup);

  Gpu& gpu;
  Places resident_columns;
  Program program;
  StageData data;
  std::vector<StageKernel> parts;
  std::vector<const Kernel*> kernels;
  std::optional<Library> library;
  std::unique_ptr<Memory> tables;
  // Offsets of descriptions in the tables: that of each file of the read, and each aggregate's by its output.
  std::vector<u64> file_descriptions;
  std::map<std::size_t, u64> group_descriptions;
};

}  // namespace graphynx::gpu
