#include "backends/webgpu/direct/adapters.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <graphynx/error.hpp>

namespace graphynx::webgpu {
namespace detail {
namespace {

struct Description {
  AdapterInfo info;
  WGPUAdapterType type;
};

Description describe(WGPUAdapter adapter) {
  WGPUAdapterInfo raw{};
  wgpu().AdapterGetInfo(adapter, &raw);
  const char* api = "OpenGL";
  if (raw.backendType == WGPUBackendType_Vulkan) api = "Vulkan";
  if (raw.backendType == WGPUBackendType_Metal) api = "Metal";
  if (raw.backendType == WGPUBackendType_D3D12) api = "Direct3D 12";
  Description description{{std::string(from_wgpu(raw.device)), std::string(from_wgpu(raw.description)), api,
                           raw.adapterType != WGPUAdapterType_CPU},
                          raw.adapterType};
  wgpu().AdapterInfoFreeMembers(raw);
  return description;
}

int rank_of(WGPUAdapter adapter, Power preference) {
  switch (describe(adapter).type) {
    case WGPUAdapterType_DiscreteGPU: return preference == Power::high ? 0 : 1;
    case WGPUAdapterType_IntegratedGPU: return preference == Power::high ? 1 : 0;
    case WGPUAdapterType_CPU: return 3;
    default: return 2;
  }
}

const std::vector<WGPUAdapter>& all_adapters() {
  static const std::vector<WGPUAdapter> all = [] {
    std::vector<WGPUAdapter> found(wgpu().InstanceEnumerateAdapters(instance(), nullptr, nullptr));
    if (!found.empty()) wgpu().InstanceEnumerateAdapters(instance(), nullptr, found.data());
    std::ranges::stable_sort(found, {}, [](WGPUAdapter adapter) { return rank_of(adapter, Power::high); });
    return found;
  }();
  return all;
}

}  // namespace

WGPUInstance instance() {
  static WGPUInstance made = [] {
    // OpenGL would list each GPU a second time, with fewer features.
    WGPUInstanceExtras extras{};
    extras.chain.sType = static_cast<WGPUSType>(WGPUSType_InstanceExtras);
    extras.backends = WGPUInstanceBackend_Primary;
    WGPUInstanceDescriptor descriptor{};
    descriptor.nextInChain = &extras.chain;
    return wgpu().CreateInstance(&descriptor);
  }();
  return made;
}

WGPUAdapter adapter_at(unsigned index) {
  if (all_adapters().empty()) {
    throw DeviceError("WebGPU finds no adapter",
                      "install the Vulkan loader and your GPU's driver, or for the CPU Mesa's lavapipe");
  }
  if (index < all_adapters().size()) return all_adapters()[index];
  throw DeviceError(fmt::format("there is no device webgpu:{}", index), "`graphynx devices` lists those present");
}

WGPUAdapter adapter_for(Power preference) {
  if (all_adapters().empty()) return adapter_at(0);
  return std::ranges::min(all_adapters(), {}, [&](WGPUAdapter adapter) { return rank_of(adapter, preference); });
}

AdapterInfo info_of(WGPUAdapter adapter) { return describe(adapter).info; }

}  // namespace detail

std::vector<AdapterInfo> adapters() {
  std::vector<AdapterInfo> infos(detail::all_adapters().size());
  std::ranges::transform(detail::all_adapters(), infos.begin(), detail::info_of);
  return infos;
}

}  // namespace graphynx::webgpu
