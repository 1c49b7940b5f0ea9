// We declare the drivers' functions ourselves. This compiles only if they agree with the makers' headers, for each
// maker whose headers are found. HIP's need `-D__HIP_PLATFORM_AMD__ -I/opt/rocm/include`.

#include <type_traits>

#include "backends/cuda_hip/entry_points.hpp"
#include "backends/hip/properties.hpp"

using namespace graphynx::cuda_hip;

// Passed alike: integers, enums and handles go by their size, and a pointer to one of them by the size of that too.
template <class Ours, class Theirs>
constexpr bool agree() {
  if constexpr (std::is_pointer_v<Ours> && std::is_scalar_v<std::remove_pointer_t<Ours>>) {
    return std::is_pointer_v<Theirs> && agree<std::remove_pointer_t<Ours>, std::remove_pointer_t<Theirs>>();
  } else {
    // NOLINTNEXTLINE(bugprone-sizeof-expression)
    return sizeof(Ours) == sizeof(Theirs) && std::is_floating_point_v<Ours> == std::is_floating_point_v<Theirs>;
  }
}

template <class Result, class... Ours, class... Theirs>
constexpr bool same_prototype(Status (* /*ours*/)(Ours...), Result (* /*theirs*/)(Theirs...)) {
  return agree<Status, Result>() && (agree<Ours, Theirs>() && ...);
}

static_assert(!agree<int*, long*>() && !agree<float, int>() && !agree<void**, unsigned long>());

constexpr bool same(auto ours, auto theirs) { return static_cast<long>(ours) == static_cast<long>(theirs); }

constexpr EntryPoints table{};

#if __has_include(<cuda.h>)
#include <cuda.h>
#define GX_ENTRY(name, cuda, ...) static_assert(same_prototype(table.name, cuda));
#include "backends/cuda_hip/entry_points.def"
static_assert(same_prototype(table.set_function_attribute, cuFuncSetAttribute));
static_assert(same_prototype(table.describe_parameter, cuFuncGetParamInfo));
static_assert(same(Status::invalid_value, CUDA_ERROR_INVALID_VALUE) &&
              same(Status::out_of_memory, CUDA_ERROR_OUT_OF_MEMORY) && same(Status::no_device, CUDA_ERROR_NO_DEVICE) &&
              same(Status::not_ready, CUDA_ERROR_NOT_READY));
static_assert(same(CaptureMode::relaxed, CU_STREAM_CAPTURE_MODE_RELAXED) &&
              same(stream_non_blocking, CU_STREAM_NON_BLOCKING) &&
              same(event_without_timing, CU_EVENT_DISABLE_TIMING) &&
              same(most_shared_bytes_attribute, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES));
#endif

#ifdef __HIP_PLATFORM_AMD__
#define __HIP_DISABLE_CPP_FUNCTIONS__
#include <hip/hip_runtime_api.h>
#define GX_ENTRY(name, cuda, hip, ...) static_assert(same_prototype(table.name, hip));
#include "backends/cuda_hip/entry_points.def"
static_assert(same(Status::out_of_memory, hipErrorOutOfMemory) && same(Status::no_device, hipErrorNoDevice) &&
              same(Status::not_ready, hipErrorNotReady));
static_assert(same(CaptureMode::relaxed, hipStreamCaptureModeRelaxed) &&
              same(stream_non_blocking, hipStreamNonBlocking) && same(event_without_timing, hipEventDisableTiming));
static_assert(sizeof(graphynx::hip::Properties) == sizeof(hipDeviceProp_tR0600) &&
              offsetof(graphynx::hip::Properties, architecture) == offsetof(hipDeviceProp_tR0600, gcnArchName));
#endif
