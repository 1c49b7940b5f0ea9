#include "jobs/kernel_languages.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "backends/cuda/api.hpp"
#include "backends/gpu/sources.hpp"
#include "backends/hip/api.hpp"
#include "backends/opencl/api.hpp"
#include "backends/webgpu/support.hpp"
#include "io/file.hpp"
#include "jobs/registry.hpp"

namespace graphynx {
namespace {

struct Languages {
  std::string_view backend;
  std::span<const std::string_view> extensions;
};

std::vector<Languages> all_languages() {
  std::vector<Languages> all;
  for (const gpu::Api* api : {&cuda::api(), &hip::api(), &opencl::api()}) all.push_back({api->name, api->extensions});
  all.push_back({"webgpu", webgpu::kernel_extensions});
  return all;
}

}  // namespace

void load_code(KernelStep& step) {
  if (step.versions.empty() && !step.function) throw PipelineError("it has no code");
  std::vector<std::string_view> known;
  for (const Languages& each : all_languages())
    known.insert(known.end(), each.extensions.begin(), each.extensions.end());
  for (KernelStep::Version& version : step.versions) {
    if (std::ranges::count(known, version.path.extension().string()) == 0)
      throw PipelineError("the language of " + version.path.string() + " is not known",
                          fmt::format("a kernel's file ends in one of {}", fmt::join(known, " ")));
    try {
      if (version.is_file) version.code = std::make_shared<std::string>(read_whole_file(version.path));
    } catch (const IoError& error) {
      throw PipelineError(error.message(), "in a pipeline file a path is relative to that file");
    }
  }
}

std::string device_for(const KernelStep& step, const std::optional<std::string>& wanted) {
  std::vector<Languages> written = all_languages();
  std::erase_if(written, [&](const Languages& each) { return step.find(each.extensions) == nullptr; });
  if (wanted) {
    const bool has_code = *wanted == host_device ? step.function != nullptr
                                                 : std::ranges::count(written, wanted->substr(0, wanted->find(':')),
                                                                      &Languages::backend) != 0;
    if (has_code) return *wanted;
  }
  std::optional<std::string> otherwise = step.function ? std::optional<std::string>(host_device) : std::nullopt;
  std::vector<std::string> reasons;
  for (const Languages& each : written) {
    const bool is_compiled = gpu::is_binary(*step.find(each.extensions)->code);
    for (const DeviceInfo& device : devices_of(each.backend)) {
      // A device that is there lacks at most a compiler.
      const bool can_run = device.usable || (is_compiled && device.name != each.backend);
      if (can_run && device.is_gpu) return device.name;
      if (can_run && !otherwise) otherwise = device.name;
      reasons.push_back(device.name + ": " + device.description);
    }
  }
  if (otherwise) return *otherwise;
  throw PipelineError(fmt::format("no device here can run its code ({})", fmt::join(reasons, "; ")),
                      "give it the same kernel in another language too");
}

}  // namespace graphynx
