#pragma once

#include <graphynx/backend.hpp>

namespace graphynx {

inline constexpr std::string_view host_device = "cpu";

// `cuda` becomes `cuda:0`. Throws PipelineError if no back end has that name.
std::string full_device_name(std::string_view name);
// Opened once, and kept for the rest of the process with its buffers and kernels.
std::shared_ptr<Device> open_device(const std::string& full_name);
// The first real GPU, if there is one. This loads drivers.
std::optional<std::string> first_gpu();

std::vector<DeviceInfo> devices_of(std::string_view backend);

}  // namespace graphynx
