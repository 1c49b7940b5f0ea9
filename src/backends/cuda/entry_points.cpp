#include "backends/cuda/entry_points.hpp"

#include <fmt/format.h>

#include <graphynx/error.hpp>

#include "core/shared_library.hpp"

namespace graphynx::cuda {

void EntryPoints::check(Status status, const char* action) const {
  if (status == Status::success) return;
  const char* text = nullptr;
  if (error_string(status, &text) != Status::success) text = "unknown error";
  const std::string message = fmt::format("CUDA cannot {}: {} ({})", action, text, fmt::underlying(status));
  switch (status) {
    case Status::out_of_memory:
      throw DeviceError(message, "lower --batch-bytes or --threads, or run with --device cpu");
    case Status::no_device: throw DeviceError(message, "check `nvidia-smi` and CUDA_VISIBLE_DEVICES");
    default: throw DeviceError(message, "check the GPU with `nvidia-smi`, or run with --device cpu");
  }
}

EntryPoints load_entry_points() {
  std::string reason;
  const auto library = SharedLibrary::open("libcuda.so.1", &reason);
  if (!library) {
    throw DeviceError("no NVIDIA driver (" + reason + ")", "if this machine has an NVIDIA GPU, install its driver");
  }

  EntryPoints api{};
  library->bind(api.init, "cuInit");
  library->bind(api.driver_version, "cuDriverGetVersion");
  library->bind(api.error_string, "cuGetErrorString");
  library->bind(api.device_count, "cuDeviceGetCount");
  library->bind(api.device_get, "cuDeviceGet");
  library->bind(api.device_name, "cuDeviceGetName");
  library->bind(api.device_memory, "cuDeviceTotalMem_v2");
  library->bind(api.device_attribute, "cuDeviceGetAttribute");
  library->bind(api.retain_primary_context, "cuDevicePrimaryCtxRetain");
  library->bind(api.release_primary_context, "cuDevicePrimaryCtxRelease_v2");
  library->bind(api.get_current_context, "cuCtxGetCurrent");
  library->bind(api.set_current_context, "cuCtxSetCurrent");
  library->bind(api.allocate, "cuMemAlloc_v2");
  library->bind(api.free, "cuMemFree_v2");
  library->bind(api.allocate_host, "cuMemHostAlloc");
  library->bind(api.free_host, "cuMemFreeHost");
  library->bind(api.load_module, "cuModuleLoadData");
  library->bind(api.unload_module, "cuModuleUnload");
  library->bind(api.get_function, "cuModuleGetFunction");
  library->bind(api.create_stream, "cuStreamCreate");
  library->bind(api.destroy_stream, "cuStreamDestroy_v2");
  library->bind(api.synchronize, "cuStreamSynchronize");
  library->bind(api.upload, "cuMemcpyHtoDAsync_v2");
  library->bind(api.download, "cuMemcpyDtoHAsync_v2");
  library->bind(api.copy, "cuMemcpyDtoDAsync_v2");
  library->bind(api.fill_words, "cuMemsetD32Async");
  library->bind(api.launch, "cuLaunchKernel");
  library->bind(api.create_event, "cuEventCreate");
  library->bind(api.destroy_event, "cuEventDestroy_v2");
  library->bind(api.record_event, "cuEventRecord");
  library->bind(api.elapsed_time, "cuEventElapsedTime");

  api.check(api.init(0), "start");
  return api;
}

}  // namespace graphynx::cuda
