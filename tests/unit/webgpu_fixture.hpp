#pragma once

#include <gmock/gmock.h>

#include <cstdlib>
#include <graphynx/gpu.hpp>
#include <optional>

namespace graphynx::webgpu {

// Skips a test where there is no adapter, unless the environment is known to have one.
class WebGpu : public testing::Test {
 protected:
  void SetUp() override {
    try {
      opened_ = Framework::shared();
    } catch (const DeviceError& error) {
      ASSERT_EQ(std::getenv("GRAPHYNX_REQUIRE_WEBGPU"), nullptr) << error.what();
      GTEST_SKIP() << error.what();
    }
  }

  const Framework& gpu() const { return *opened_; }

  // A kernel of one thread a workgroup, with `i` as its index.
  static Kernel kernel(const Framework& on, const std::string& declarations, const std::string& body,
                       std::vector<DescriptorSet> sets) {
    const std::string head =
        "\n@compute @workgroup_size(1) fn main(@builtin(global_invocation_id) id: vec3u) { let i = id.x;";
    return Kernel({Shader::from_wgsl(on, declarations + head + body + "}"), "main", std::move(sets)});
  }

  static Kernel doubling(const Framework& on, const Buffer<std::uint32_t>& values) {
    return kernel(on, "@group(0) @binding(0) var<storage, read_write> v: array<u32>;", "v[i] *= 2;",
                  {DescriptorSet().read_write(values)});
  }

  template <class Action>
  static std::string refusal_of(const Action& action) {
    try {
      action();
    } catch (const DeviceError& error) {
      return error.what();
    }
    return "it succeeded";
  }

 private:
  std::optional<Framework> opened_;
};

}  // namespace graphynx::webgpu
