#include <fmt/format.h>

#include <graphynx/error.hpp>
#include <graphynx/gpu/shader.hpp>

#include "backends/webgpu/direct/spirv.hpp"
#include "backends/webgpu/direct/states.hpp"
#include "base/utf8.hpp"
#include "io/file.hpp"

namespace graphynx::webgpu {
namespace {

// `name:line:column: ` goes first, if wgpu's excerpt has a place.
DeviceError with_place(const DeviceError& error, const std::string& name) {
  const std::string message = error.message();
  constexpr std::string_view arrow = "\u250C\u2500 ";
  const std::size_t start = message.find(arrow);
  if (start == std::string::npos) return DeviceError(name + ": " + message, error.hint());
  const std::size_t end = message.find('\n', start);
  const std::size_t place = message.rfind(':', message.rfind(':', end) - 1);
  return DeviceError(name + message.substr(place, end - place) + ": " + message.substr(0, message.rfind('\n', start)) +
                     message.substr(std::min(end, message.size())));
}

std::shared_ptr<detail::ShaderState> compile(const Framework& framework, const WGPUChainedStruct& source,
                                             std::string name) {
  auto state = std::make_shared<detail::ShaderState>(framework.core(), std::move(name));
  const WGPUShaderModuleDescriptor descriptor{&source, detail::to_wgpu("")};
  try {
    state->core->checked("compile it", [&] {
      state->module.reset(detail::wgpu().DeviceCreateShaderModule(framework.device(), &descriptor));
    });
  } catch (const DeviceError& error) {
    throw with_place(error, state->name);
  }
  return state;
}

}  // namespace

Shader Shader::from_wgsl(const Framework& framework, std::string_view source, std::string name) {
  if (!is_utf8(source)) throw DeviceError(name + " is not UTF-8 text", "save it as UTF-8, or load it as SPIR-V");
  if (source.starts_with("\xEF\xBB\xBF")) source.remove_prefix(3);
  const WGPUShaderSourceWGSL code{{nullptr, WGPUSType_ShaderSourceWGSL}, detail::to_wgpu(source)};
  return Shader(compile(framework, code.chain, std::move(name)));
}

Shader Shader::from_spirv(const Framework& framework, std::span<const std::byte> bytes, std::string name) {
  const std::vector<u32> words = detail::spirv_words({reinterpret_cast<const char*>(bytes.data()), bytes.size()}, name);
  const WGPUShaderSourceSPIRV code{
      {nullptr, WGPUSType_ShaderSourceSPIRV}, static_cast<u32>(words.size()), words.data()};
  return Shader(compile(framework, code.chain, std::move(name)));
}

Shader Shader::from_file(const Framework& framework, const std::filesystem::path& path) {
  const std::string bytes = read_whole_file(path);
  return detail::starts_like_spirv(bytes) ? from_spirv(framework, std::as_bytes(std::span(bytes)), path)
                                          : from_wgsl(framework, bytes, path);
}

WGPUShaderModule Shader::raw() const { return state_->module.get(); }

}  // namespace graphynx::webgpu
