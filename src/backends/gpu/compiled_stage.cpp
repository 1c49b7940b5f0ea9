#include "backends/gpu/compiled_stage.hpp"

#include "backends/gpu/sources.hpp"

namespace graphynx::gpu {

CompiledStage::CompiledStage(Gpu& gpu, const Stage& stage, const StageSetup& setup)
    : program(lower_stage(stage, setup)), data(program) {
  Generated generated = generate(program, data);
  parts = std::move(generated.parts);
  if (stage.read() != nullptr) read_description = data.add_read(*stage.read());
  for (const auto& [output, layout] : program.groups) group_descriptions[output] = data.add_groups(layout);

  const std::vector<u8>& bytes = data.finish();
  tables = gpu.driver().allocate(bytes.size());
  const Gpu::Lease channel = gpu.lease_channel();
  channel->queue().upload(*tables, 0, bytes.data(), bytes.size());
  channel->queue().wait();

  const auto shared = gpu.compile(library_source());
  const auto own = gpu.compile(generated.source);
  shared.wait();
  own.wait();
  library.emplace(*shared.get());
  for (std::size_t part = 0; part < parts.size(); ++part)
    kernels.push_back(&own.get()->kernel("part" + std::to_string(part)));
}

}  // namespace graphynx::gpu
