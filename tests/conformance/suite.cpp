#include "conformance/suite.hpp"

#include <algorithm>
#include <cstdlib>
#include <graphynx/devices.hpp>

namespace graphynx::test {
namespace {

const std::vector<DeviceInfo>& present() {
  static const std::vector<DeviceInfo> all = graphynx::devices();
  return all;
}

}  // namespace

std::vector<std::string> OnEachDevice::devices() {
  std::vector<std::string> names{"cpu", "opencl:0", "cuda:0", "hip:0", "webgpu:0"};
  for (const DeviceInfo& device : present()) {
    if (device.usable && std::ranges::count(names, device.name) == 0) names.push_back(device.name);
  }
  return names;
}

std::string OnEachDevice::label(const testing::TestParamInfo<std::string>& info) {
  std::string name = info.param;
  std::ranges::replace(name, ':', '_');
  return name;
}

void OnEachDevice::SetUp() {
  const auto found = std::ranges::find(present(), GetParam(), &DeviceInfo::name);
  if (found != present().end() && found->usable) return;
  const auto is_wanted = [](const char* device, const char* variable) {
    return GetParam() == device && std::getenv(variable) != nullptr;
  };
  const bool is_required = GetParam() == "cpu" || is_wanted("opencl:0", "GRAPHYNX_REQUIRE_OPENCL") ||
                           is_wanted("webgpu:0", "GRAPHYNX_REQUIRE_WEBGPU");
  ASSERT_FALSE(is_required) << GetParam() << " is required, but not usable";
  GTEST_SKIP() << GetParam() << " is not usable here";
}

}  // namespace graphynx::test
