#include "backends/cuda_hip/compiler.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <graphynx/error.hpp>

#include "backends/gpu/kernel_cache.hpp"
#include "base/shared_library.hpp"
#include "base/strings.hpp"

namespace graphynx::cuda_hip {

Compiler::Compiler(const SharedLibrary& library, std::string title, const std::string& prefix,
                   const std::string& binary)
    : title_(std::move(title)) {
  const auto bind = [&](auto& function, const std::string& name) { library.bind(function, (prefix + name).c_str()); };
  int (*version)(int* major, int* minor) = nullptr;
  bind(version, "Version");
  bind(error_string_, "GetErrorString");
  bind(create_, "CreateProgram");
  bind(destroy_, "DestroyProgram");
  bind(compile_, "CompileProgram");
  bind(log_size_, "GetProgramLogSize");
  bind(get_log_, "GetProgramLog");
  bind(binary_size_, "Get" + binary + "Size");
  bind(get_binary_, "Get" + binary);
  check(version(&major_, &minor_));
}

std::string Compiler::name() const { return fmt::format("{} {}.{}", title_, major_, minor_); }

std::string Compiler::compile(const std::string& source, const std::string& target,
                              const std::vector<std::string>& options) const {
  Program program = nullptr;
  check(create_(&program, source.c_str(), "kernels.cu", 0, nullptr, nullptr));
  const std::unique_ptr<Program, decltype(destroy_)> owner(&program, destroy_);
  const auto fetch = [&](auto get_size, auto get_bytes) {
    std::size_t size = 0;
    check(get_size(program, &size));
    std::string bytes(size, '\0');
    if (size != 0) check(get_bytes(program, bytes.data()));
    return bytes;
  };

  std::vector<const char*> pointers(options.size());
  std::ranges::transform(options, pointers.begin(), [](const std::string& text) { return text.c_str(); });
  if (const int status = compile_(program, static_cast<int>(pointers.size()), pointers.data()); status != 0) {
    throw DeviceError(fmt::format("{} cannot compile a kernel for {}: {}\n{}", name(), target, error_string_(status),
                                  fetch(log_size_, get_log_).c_str()),
                      "run with --device cpu, and please report this");
  }
  return fetch(binary_size_, get_binary_);
}

void Compiler::check(int status) const {
  if (status != 0)
    throw DeviceError(fmt::format("{} failed: {}", title_, error_string_(status)), "run with --device cpu");
}

std::string Target::compile_cached(const std::string& source) const {
  const std::string version = compiler->name() + release;
  const std::string flags = join(options, " ");
  const gpu::KernelKey key{.compiler = version, .device = architecture, .options = flags, .source = source};
  const auto cache = gpu::KernelCache::from_environment();
  if (auto binary = cache.load(key)) return std::move(*binary);

  std::string binary = compile(source);
  cache.store(key, binary);
  return binary;
}

}  // namespace graphynx::cuda_hip
