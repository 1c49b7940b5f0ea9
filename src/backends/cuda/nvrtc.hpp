#pragma once

#include <optional>
#include <string>
#include <vector>

namespace graphynx {
class SharedLibrary;
}

namespace graphynx::cuda {

// NVIDIA's run-time compiler, which comes apart from the driver and needs no GPU.
class Nvrtc {
 public:
  static constexpr int oldest_major = 12;
  static constexpr int newest_major = 13;

  // The installed NVRTC of CUDA `major`, or null.
  static const Nvrtc* find(int major);
  // The newest that targets `sm` and whose output a driver of CUDA `driver_major` loads. Throws DeviceError.
  static const Nvrtc& choose(int sm, int driver_major = newest_major);

  static std::vector<std::string> options(int sm);
  // Such as "NVRTC 13.0".
  std::string name() const;
  // A cubin. Throws DeviceError with the compiler's log.
  std::string compile(const std::string& source, int sm) const;

 private:
  using Program = struct OpaqueProgram*;

  explicit Nvrtc(const SharedLibrary& library);
  static std::optional<Nvrtc> search(int major);
  bool targets(int sm) const;
  void check(int status) const;

  int major_ = 0;
  int minor_ = 0;
  const char* (*error_string_)(int status) = nullptr;
  int (*count_targets_)(int* count) = nullptr;
  int (*get_targets_)(int* targets) = nullptr;
  int (*create_)(Program* program, const char* source, const char* name, int header_count, const char* const* headers,
                 const char* const* header_names) = nullptr;
  int (*destroy_)(Program* program) = nullptr;
  int (*compile_)(Program program, int option_count, const char* const* options) = nullptr;
  int (*log_size_)(Program program, std::size_t* size) = nullptr;
  int (*get_log_)(Program program, char* log) = nullptr;
  int (*cubin_size_)(Program program, std::size_t* size) = nullptr;
  int (*get_cubin_)(Program program, char* cubin) = nullptr;
};

}  // namespace graphynx::cuda
