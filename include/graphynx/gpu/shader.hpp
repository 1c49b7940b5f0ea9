#pragma once

#include <cstddef>
#include <filesystem>
#include <graphynx/gpu/framework.hpp>
#include <span>
#include <string_view>

namespace graphynx::webgpu {

/// A compiled module. An error in WGSL is reported as `name:line:column`.
class GRAPHYNX_API Shader {
 public:
  static Shader from_wgsl(const Framework& framework, std::string_view source, std::string name = "shader");
  static Shader from_spirv(const Framework& framework, std::span<const std::byte> bytes, std::string name = "shader");
  /// SPIR-V if it starts as SPIR-V does, and otherwise WGSL. A file that cannot be read is an `IoError`.
  static Shader from_file(const Framework& framework, const std::filesystem::path& path);

  WGPUShaderModule raw() const;
  const std::shared_ptr<detail::ShaderState>& state() const { return state_; }

 private:
  explicit Shader(std::shared_ptr<detail::ShaderState> state) : state_(std::move(state)) {}

  std::shared_ptr<detail::ShaderState> state_;
};

}  // namespace graphynx::webgpu
