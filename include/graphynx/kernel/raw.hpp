#pragma once

#include <array>
#include <graphynx/kernel/stream.hpp>

namespace graphynx {

namespace detail {
GRAPHYNX_API std::string read_kernel_file(const std::string& path);
}  // namespace detail

/// A kernel in its device's own language: CUDA C++, PTX or a cubin; HIP or HSACO; OpenCL C. In CUDA C++ and HIP it must
/// be `extern "C"`. For WGSL, see <graphynx/gpu.hpp>.
template <class Target>
class RawKernel {
  static_assert(std::is_same_v<Target, Cuda> || std::is_same_v<Target, Hip> || std::is_same_v<Target, OpenCl>,
                "a raw kernel is for gx::Cuda, gx::Hip or gx::OpenCl");

 public:
  /// `code` is source text or a binary. If it does not compile, the DeviceError has the compiler's log.
  RawKernel(const std::string& code, const std::string& entry, Stream<Target> stream = Stream<Target>::shared())
      : RawKernel(code, entry, entry, std::move(stream)) {}
  static RawKernel from_file(const std::string& path, const std::string& entry,
                             Stream<Target> stream = Stream<Target>::shared()) {
    return {detail::read_kernel_file(path), path, entry, std::move(stream)};
  }

  const Stream<Target>& stream() const { return stream_; }

  /// Each argument is a buffer for a pointer, or a plain value of just the parameter's type. It does not wait.
  template <class... Arguments>
  void launch(const Grid& grid, const Arguments&... arguments) const {
    launch_(grid, std::array<detail::RawArgument, sizeof...(Arguments)>{pass(arguments)...});
  }

 private:
  RawKernel(const std::string& code, const std::string& name, const std::string& entry, Stream<Target> stream)
      : stream_(std::move(stream)),
        launch_(static_cast<detail::DeviceQueue&>(*stream_.queue()).load(code, name, entry)) {}

  template <class T>
  static detail::RawArgument pass(const DeviceBuffer<T, Target>& buffer) {
    return {&buffer.region(), {}};
  }
  template <class T>
  static detail::RawArgument pass(const T& value) {
    static_assert(std::is_trivially_copyable_v<T> && !std::is_array_v<T>,
                  "an argument is a DeviceBuffer of this target, or a plain value");
    return {nullptr, std::as_bytes(std::span(&value, 1))};
  }

  Stream<Target> stream_;
  detail::RawLaunch launch_;
};

}  // namespace graphynx
