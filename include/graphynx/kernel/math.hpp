#pragma once

#include <graphynx/kernel/traced.hpp>

/// Functions for kernel bodies, on plain and traced numbers alike. They mean what their namesakes in `std` do.

// NOLINTBEGIN(bugprone-macro-parentheses)
#if defined(__HIP_DEVICE_COMPILE__)
#define GRAPHYNX_DECLARE_MATH(name, ...) extern "C" __attribute__((device)) __VA_ARGS__;
#define GRAPHYNX_FLOAT(name) __ocml_##name##_f32
#define GRAPHYNX_DOUBLE(name) __ocml_##name##_f64
#elif defined(__CUDACC__)
#define GRAPHYNX_DECLARE_MATH(...)
#define GRAPHYNX_FLOAT(name) ::name##f
#define GRAPHYNX_DOUBLE(name) ::name
#else
#define GRAPHYNX_DECLARE_MATH(...)
#define GRAPHYNX_FLOAT(name) __builtin_##name##f
#define GRAPHYNX_DOUBLE(name) __builtin_##name
#endif

#define GRAPHYNX_ONE(T) T
#define GRAPHYNX_TWO(T) T, T
#define GRAPHYNX_THREE(T) T, T, T
// They work in float if all their arguments are floats, and otherwise in double.
#define GRAPHYNX_MATH(name, PARAMETERS)                                                              \
  GRAPHYNX_DECLARE_MATH(name, float GRAPHYNX_FLOAT(name)(PARAMETERS(float)))                         \
  GRAPHYNX_DECLARE_MATH(name, double GRAPHYNX_DOUBLE(name)(PARAMETERS(double)))                      \
  template <Element... Xs>                                                                           \
  GRAPHYNX_FN auto name(Xs... xs) {                                                                  \
    if constexpr (std::is_same_v<detail::FloatFor<Xs...>, float>) {                                  \
      return GRAPHYNX_FLOAT(name)(xs...);                                                            \
    } else {                                                                                         \
      return GRAPHYNX_DOUBLE(name)(static_cast<double>(xs)...);                                      \
    }                                                                                                \
  }                                                                                                  \
  template <class... Xs>                                                                             \
    requires detail::AnyTraced<Xs...> && std::is_invocable_v<void(PARAMETERS(double)), Plain<Xs>...> \
  auto name(Xs... xs) {                                                                              \
    using Result = Traced<detail::FloatFor<Xs...>>;                                                  \
    return Result::from(detail::TapeOp::name, Result(xs)...);                                        \
  }
// NOLINTEND(bugprone-macro-parentheses)

namespace graphynx {

namespace detail {
template <class... Xs>
using FloatFor = std::conditional_t<(std::is_same_v<Plain<Xs>, float> && ...), float, double>;
}  // namespace detail

GRAPHYNX_MATH(fabs, GRAPHYNX_ONE)
GRAPHYNX_MATH(floor, GRAPHYNX_ONE)
GRAPHYNX_MATH(ceil, GRAPHYNX_ONE)
GRAPHYNX_MATH(trunc, GRAPHYNX_ONE)
GRAPHYNX_MATH(round, GRAPHYNX_ONE)
GRAPHYNX_MATH(rint, GRAPHYNX_ONE)
GRAPHYNX_MATH(sqrt, GRAPHYNX_ONE)
GRAPHYNX_MATH(exp, GRAPHYNX_ONE)
GRAPHYNX_MATH(log, GRAPHYNX_ONE)
GRAPHYNX_MATH(log2, GRAPHYNX_ONE)
GRAPHYNX_MATH(log10, GRAPHYNX_ONE)
GRAPHYNX_MATH(sin, GRAPHYNX_ONE)
GRAPHYNX_MATH(cos, GRAPHYNX_ONE)
GRAPHYNX_MATH(tan, GRAPHYNX_ONE)
GRAPHYNX_MATH(atan, GRAPHYNX_ONE)
GRAPHYNX_MATH(tanh, GRAPHYNX_ONE)
GRAPHYNX_MATH(erf, GRAPHYNX_ONE)
GRAPHYNX_MATH(pow, GRAPHYNX_TWO)
GRAPHYNX_MATH(fmod, GRAPHYNX_TWO)
GRAPHYNX_MATH(fma, GRAPHYNX_THREE)

/// `static_cast<To>`
template <Element To, Number X>
GRAPHYNX_FN constexpr auto cast(X x) {
  return static_cast<std::conditional_t<Element<X>, To, Traced<To>>>(x);
}

/// `condition ? yes : no`, but both sides are evaluated.
template <Number Condition, Number Yes, Number No>
GRAPHYNX_FN constexpr auto select(Condition condition, Yes yes, No no) {
  using T = std::common_type_t<Plain<Yes>, Plain<No>>;
  if constexpr (detail::AnyTraced<Condition, Yes, No>) {
    return Traced<T>::from(detail::TapeOp::select, Traced<bool>(condition), Traced<T>(yes), Traced<T>(no));
  } else {
    return condition ? static_cast<T>(yes) : static_cast<T>(no);
  }
}

/// `array[index]` for an array among the parameters, where the index is data. Past its ends it gives 0.
template <Element T, std::size_t size, Number Index>
GRAPHYNX_FN constexpr auto at(const T (&array)[size], Index index) {
  const auto place = gx::cast<std::uint64_t>(index);
  if constexpr (Element<Index>) {
    return place < size ? array[place] : T{};
  } else {
    Traced<T> found;
    for (std::size_t i = 0; i < size; ++i) found = gx::select(place == i, array[i], found);
    return found;
  }
}

/// These three take numbers of different types too.
GRAPHYNX_FN constexpr auto min(Number auto a, Number auto b) { return gx::select(b < a, b, a); }
GRAPHYNX_FN constexpr auto max(Number auto a, Number auto b) { return gx::select(a < b, b, a); }
GRAPHYNX_FN constexpr auto clamp(Number auto x, Number auto low, Number auto high) {
  return gx::min(gx::max(x, low), high);
}

template <Number X>
GRAPHYNX_FN constexpr auto abs(X x) {
  if constexpr (std::is_floating_point_v<Plain<X>>) {
    return gx::fabs(x);
  } else if constexpr (std::is_signed_v<Plain<X>>) {
    return gx::select(x < 0, -x, +x);
  } else {
    return +x;
  }
}

// NOLINTNEXTLINE(misc-redundant-expression)
GRAPHYNX_FN constexpr auto isnan(Number auto x) { return x != x; }
GRAPHYNX_FN constexpr auto isinf(Number auto x) { return gx::fabs(x) == __builtin_huge_valf(); }
GRAPHYNX_FN constexpr auto isfinite(Number auto x) { return gx::fabs(x) < __builtin_huge_valf(); }
GRAPHYNX_FN constexpr auto rsqrt(Number auto x) { return 1 / gx::sqrt(x); }
template <Number X>
GRAPHYNX_FN constexpr auto sigmoid(X x) {
  return 1 / (1 + gx::exp(-gx::cast<detail::FloatFor<X>>(x)));
}

}  // namespace graphynx

#undef GRAPHYNX_MATH
#undef GRAPHYNX_DECLARE_MATH
#undef GRAPHYNX_FLOAT
#undef GRAPHYNX_DOUBLE
#undef GRAPHYNX_ONE
#undef GRAPHYNX_TWO
#undef GRAPHYNX_THREE
