#pragma once

// skeleton.h around a user's C++, for nvcc and for clang's HIP. It needs none of the headers of either.

#define GX_DEVICE __attribute__((device))
#define GX_FN static GX_DEVICE __attribute__((always_inline)) inline
#define GX_GLOBAL
#define GX_LOCAL
#define GX_GROUP_SIZE 128
#define GX_UNROLL _Pragma("unroll")
#define GX_UNROLL_4 _Pragma("unroll 4")
#ifdef __HIP__
#define GX_BOUNDS __attribute__((amdgpu_flat_work_group_size(GX_GROUP_SIZE, GX_GROUP_SIZE)))
#define gx_local_thread() __builtin_amdgcn_workitem_id_x()
#define gx_group() __builtin_amdgcn_workgroup_id_x()
#define gx_atomic_add32(place, value) __atomic_fetch_add(place, value, __ATOMIC_RELAXED)
#define gx_barrier()                                                                    \
  (__builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup"), __builtin_amdgcn_s_barrier(), \
   __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup"))
#else
#define GX_BOUNDS __launch_bounds__(GX_GROUP_SIZE)
#define gx_local_thread() threadIdx.x
#define gx_group() blockIdx.x
#define gx_atomic_add32(place, value) atomicAdd(place, value)
#define gx_barrier() __syncthreads()
#endif

namespace graphynx::emitted {

using u32 = std::uint32_t;
using u64 = std::uint64_t;
#include <graphynx/kernel/pass.h>

// The host spells the mangled name of a specialisation, so these two declarations are a format.
template <unsigned words>
struct Arguments {
  GxPass pass;
  u64 params[words];
};
template <u64 key, unsigned words>
__attribute__((global)) void GX_BOUNDS kernel(void* a, void* b, void* out, void* totals, Arguments<words> arguments);

template <class Holder>
struct Skeleton {
  using Op = std::remove_const_t<decltype(Holder::op)>;
  using GxA = typename Op::A;
  using GxB = typename Op::B;
  using GxOut = typename Op::Out;
  static constexpr int GX_PATTERN = static_cast<int>(Op::pattern);
  static constexpr u64 key = Holder::op.key();
  static constexpr unsigned words = (sizeof(typename Op::Params) + 7) / 8;
  struct GxArguments {
    GxPass pass;
    typename Op::Params params;
  };

  GX_FN GxOut gx_element(const GxArguments* args, GxA a, GxB b, u64 index) {
    constexpr auto element = Holder::op.element;
    return element(a, b, index, args->params);
  }
  GX_FN GxOut gx_combine([[maybe_unused]] const GxArguments* args, GxOut left, [[maybe_unused]] GxOut right) {
    if constexpr (GX_PATTERN >= static_cast<int>(detail::Pattern::reduce)) {
      constexpr auto fold = Holder::op.fold;
      return fold(left, right, args->params);
    }
    return left;
  }
  GX_FN GxOut gx_identity(const GxArguments* /*args*/) {
    if constexpr (GX_PATTERN >= static_cast<int>(detail::Pattern::reduce)) {
      constexpr GxOut identity = Holder::op.fold.identity;
      return identity;
    }
    return {};
  }

#include <graphynx/kernel/skeleton.h>

  GX_FN void run(void* a, void* b, void* out, void* totals, const Arguments<words>& given) {
    __attribute__((shared)) GxShared shared;
    GxArguments arguments{given.pass, {}};
    __builtin_memcpy(&arguments.params, given.params, sizeof arguments.params);
    gx_run_tile(&arguments, static_cast<GxA*>(a), static_cast<GxB*>(b), static_cast<GxOut*>(out),
                static_cast<GxOut*>(totals), &shared);
  }
};

template <int number>
struct Holder;

}  // namespace graphynx::emitted

#define GRAPHYNX_EMIT(...) GRAPHYNX_EMIT_AS(__COUNTER__, __VA_ARGS__)
#define GRAPHYNX_EMIT_AS(number, ...) GRAPHYNX_EMIT_NAMED(number, GX_SKELETON(number), __VA_ARGS__)
#define GX_SKELETON(number) graphynx::emitted::Skeleton<graphynx::emitted::Holder<number>>
#define GRAPHYNX_EMIT_NAMED(number, Skeleton, ...)                                                          \
  static constexpr auto graphynx_emitted_##number = __VA_ARGS__;                                            \
  template <>                                                                                               \
  struct graphynx::emitted::Holder<number> {                                                                \
    static constexpr auto op = graphynx_emitted_##number;                                                   \
  };                                                                                                        \
  template <>                                                                                               \
  __attribute__((global)) void GX_BOUNDS graphynx::emitted::kernel<Skeleton::key, Skeleton::words>(         \
      void* a, void* b, void* out, void* totals, graphynx::emitted::Arguments<Skeleton::words> arguments) { \
    Skeleton::run(a, b, out, totals, arguments);                                                            \
  }                                                                                                         \
  static_assert(true)
