#pragma once

// The files in portable/ are written in the C subset that C++ and every GPU language share, so that the host and
// every device parse, hash and compare alike. This is the host's prelude to them.

#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "base/arena.hpp"
#include "base/numbers.hpp"

#define GX_FN [[gnu::always_inline]] inline
#define GX_OUTLINE_FN [[gnu::noinline]] inline
#define GX_GLOBAL

namespace graphynx {

using std::acos, std::asin, std::atan2, std::cbrt, std::cosh, std::expm1, std::log1p, std::sinh;
using std::atan, std::ceil, std::cos, std::erf, std::exp, std::fabs, std::floor, std::fmod, std::log, std::log10;
using std::fma, std::log2, std::pow, std::rint, std::round, std::sin, std::sqrt, std::tan, std::tanh, std::trunc;

GX_FN u64 gx_f64_bits(f64 x) { return std::bit_cast<u64>(x); }
GX_FN f64 gx_bits_f64(u64 x) { return std::bit_cast<f64>(x); }
GX_FN u32 gx_f32_bits(f32 x) { return std::bit_cast<u32>(x); }
GX_FN f32 gx_bits_f32(u32 x) { return std::bit_cast<f32>(x); }
GX_FN u64 gx_mul_high64(u64 a, u64 b) { return static_cast<u64>((static_cast<u128>(a) * b) >> 64); }

template <class T>
GX_FN T load_unaligned(const void* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

// For a loop of scattered loads. The compiler would otherwise build vectors of them lane by lane, which is slower than
// storing each.
template <class T>
GX_FN T in_register(T value) {
  if constexpr (std::is_integral_v<T>) asm("" : "+r"(value));
  return value;
}

// Up to 8 bytes as a little-endian word. The loads overlap so that none goes past the end.
GX_FN u64 gx_load_bytes(const u8* p, u32 n) {
  if (__builtin_constant_p(n) && n == 8) return load_unaligned<u64>(p);
  if (n >= 4) return load_unaligned<u32>(p) | static_cast<u64>(load_unaligned<u32>(p + n - 4)) << (8 * (n - 4));
  if (n == 0) return 0;
  return p[0] | static_cast<u64>(p[n / 2]) << (8 * (n / 2)) | static_cast<u64>(p[n - 1]) << (8 * (n - 1));
}

// What text functions need beyond their arguments.
using GxContext = Arena;
GX_FN u8* gx_allocate(GxContext* cx, u32 bytes) { return reinterpret_cast<u8*>(cx->allocate(bytes)); }
u32 gx_change_code_case(GxContext* cx, u32 code, bool upper);

// clang-format off
#include "base/portable/arithmetic.h"
#include "base/portable/calendar.h"
#include "base/portable/text.h"
#include "base/portable/lists.h"
#include "base/portable/cells.h"
#include "base/portable/dates.h"
#include "base/portable/accumulators.h"
// clang-format on

inline GxText as_text(std::string_view text) {
  return gx_text(reinterpret_cast<const u8*>(text.data()), static_cast<u32>(text.size()));
}
inline std::string_view as_view(GxText text) { return {reinterpret_cast<const char*>(text.p), text.n}; }

}  // namespace graphynx
