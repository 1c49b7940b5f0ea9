#pragma once

#include <graphynx/types.hpp>
#include <type_traits>

/// Marks each function and lambda of a kernel that is compiled ahead of time: `GRAPHYNX_FN int twice(int x)` and
/// `[] GRAPHYNX_FN(int x)`. Traced kernels need no mark.
#if defined(__CUDACC__) || defined(__HIP__)
#define GRAPHYNX_FN __attribute__((host)) __attribute__((device))
#else
#define GRAPHYNX_FN
#endif

namespace graphynx {

template <Element T>
class Traced;

namespace detail {

template <class T>
struct PlainOf {
  using Type = T;
};
template <class T>
struct PlainOf<Traced<T>> {
  using Type = T;
};

}  // namespace detail

/// The `T` of a `Traced<T>`, or of a `T`: for `if constexpr` in a generic body.
template <class X>
using Plain = typename detail::PlainOf<std::remove_cvref_t<X>>::Type;

/// An `Element`, traced or not.
template <class X>
concept Number = Element<Plain<X>>;

namespace detail {
template <class... Xs>
concept AnyTraced = (Number<Xs> && ...) && !(Element<Xs> && ...);
}  // namespace detail

}  // namespace graphynx
