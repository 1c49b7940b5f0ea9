#pragma once

#include <graphynx/kernel/operation.hpp>
#include <limits>

/// The kinds of kernel. A body is a lambda with no captures, or a function. It takes its values, and then if it wants
/// them the parameters. What it returns is converted to the output's type.
namespace graphynx {

namespace detail {

struct Unchanged {
  GRAPHYNX_FN constexpr auto operator()(auto x) const { return x; }
};
struct Plus {
  GRAPHYNX_FN constexpr auto operator()(auto a, auto b) const { return a + b; }
};
// NaN wins from either side, or the order would matter.
struct Least {
  GRAPHYNX_FN constexpr auto operator()(auto a, auto b) const { return gx::select(b < a || gx::isnan(b), b, a); }
};
struct Greatest {
  GRAPHYNX_FN constexpr auto operator()(auto a, auto b) const { return gx::select(a < b || gx::isnan(b), b, a); }
};
struct Either {
  GRAPHYNX_FN constexpr auto operator()(auto a, auto b) const { return a || b; }
};
struct Both {
  GRAPHYNX_FN constexpr auto operator()(auto a, auto b) const { return a && b; }
};

template <Pattern pattern, Second second, class A, class B, class Out, class Params, class Body, class Combine = NoFold>
constexpr auto operation(Name name, Body body, Combine fold = {}) {
  check_params<Params>();
  static_assert(!has_indices(pattern) || (std::is_integral_v<B> && sizeof(B) >= 4),
                "indices are integers of 32 or 64 bits");
  using Make = Stage<second, A, B, Out, Bound<Params, Body>>;
  constexpr int inputs = second == Second::element || has_indices(pattern) ? 2 : 1;
  return Operation<pattern, inputs, A, B, Out, Params, Make, Combine>{name, {{body}}, fold};
}

template <class T, class Params, class Transform>
using Transformed = std::invoke_result_t<Bound<Params, Transform>, Params, T>;

template <bool commutes, class T, class Params, class Total, class Combine, class Transform>
constexpr auto reduction(Name name, Total identity, Combine combine, Transform transform) {
  return operation<Pattern::reduce, Second::nothing, T, T, Total, Params>(
      name, transform, Fold<Total, Bound<Params, Combine>, commutes>{{combine}, identity});
}

template <Pattern pattern, AnOperation Op>
constexpr auto running(const Op& op) {
  static_assert(Op::pattern == Pattern::reduce, "a scan is made from a reduction, such as gx::sum");
  return Operation<pattern, Op::inputs, typename Op::A, typename Op::B, typename Op::Out, typename Op::Params,
                   decltype(op.element), decltype(op.fold)>{op.name, op.element, op.fold};
}

/// One loop and one launch for both. See `fuse`.
template <AnOperation First, AnOperation Next>
constexpr auto operator|(const First& first, const Next& next) {
  static_assert(std::is_same_v<typename First::Out, typename Next::A>,
                "to be fused, an operation must take the type that the one before it makes");
  static_assert(First::pattern == Pattern::map || (First::pattern == Pattern::gather && Next::pattern == Pattern::map),
                "only a map, a zip or a gather can start a fusion, and only maps can follow a gather");
  static_assert(Next::inputs == 1 || (First::inputs == 1 && Next::pattern != Pattern::gather),
                "a fusion has at most two inputs, and a gather can only start one");
  constexpr Pattern pattern = First::pattern == Pattern::gather ? Pattern::gather : Next::pattern;
  using Params = typename Merge<typename First::Params, typename Next::Params>::Type;
  static_assert(sizeof(Params) <= most_params_bytes,
                "kernel parameters cannot cross to a device if they are over 3,840 bytes");
  Name name = first.name;
  name.append("|");
  name.append(next.name.view());
  name.mix(next.name.hash);
  return Operation<pattern, First::inputs + Next::inputs - 1, typename First::A,
                   std::conditional_t<Next::inputs == 2, typename Next::B, typename First::B>, typename Next::Out,
                   Params, Chain<decltype(first.element), decltype(next.element)>, decltype(next.fold)>{
      name, {first.element, next.element}, next.fold};
}

}  // namespace detail

/// `data[i] = body(data[i])`, or into another array.
template <Element T, class Params = NoParams>
constexpr auto map(detail::Name name, auto body) {
  return detail::operation<detail::Pattern::map, detail::Second::nothing, T, T, T, Params>(name, body);
}

/// `out[i] = body(in[i])`
template <Element In, Element Out, class Params = NoParams>
constexpr auto map_to(detail::Name name, auto body) {
  return detail::operation<detail::Pattern::map, detail::Second::nothing, In, In, Out, Params>(name, body);
}

/// `data[i] = body(data[i], i)`, where `i` is a `std::uint64_t`.
template <Element T, class Params = NoParams>
constexpr auto map_indexed(detail::Name name, auto body) {
  return detail::operation<detail::Pattern::map, detail::Second::index, T, T, T, Params>(name, body);
}

/// `out[i] = body(a[i], b[i])`
template <Element A, Element B, Element Out, class Params = NoParams>
constexpr auto zip(detail::Name name, auto body) {
  return detail::operation<detail::Pattern::map, detail::Second::element, A, B, Out, Params>(name, body);
}

/// `out[i] = source[indices[i]]`. An index that is out of range is skipped, so that output stays as it was.
template <Element T, Element Index = std::uint32_t>
constexpr auto gather(detail::Name name) {
  return detail::operation<detail::Pattern::gather, detail::Second::nothing, T, Index, T, NoParams>(
      name, detail::Unchanged());
}

/// `out[indices[i]] = values[i]`. An index that is out of range is skipped. Of equal ones, any one wins.
template <Element T, Element Index = std::uint32_t>
constexpr auto scatter(detail::Name name) {
  return detail::operation<detail::Pattern::scatter, detail::Second::nothing, T, Index, T, NoParams>(
      name, detail::Unchanged());
}

/// Folds `transform(in[i])`, in the type that it returns. `combine` must be associative, but need not commute, and
/// `identity` must change no value on either side of it.
template <Element T, class Params = NoParams, class Transform = detail::Unchanged>
constexpr auto reduce(detail::Name name, detail::Transformed<T, Params, Transform> identity, auto combine,
                      Transform transform = {}) {
  return detail::reduction<false, T, Params>(name, identity, combine, transform);
}

/// As with `+`, types smaller than `int` add up in `int`.
template <Element T, class Params = NoParams, class Transform = detail::Unchanged>
constexpr auto sum(detail::Name name, Transform transform = {}) {
  return detail::reduction<true, T, Params>(name, +detail::Transformed<T, Params, Transform>(), detail::Plus(),
                                            transform);
}

/// NaN if there is one. With no values, infinity or the largest integer.
template <Element T, class Params = NoParams, class Transform = detail::Unchanged>
constexpr auto minimum(detail::Name name, Transform transform = {}) {
  using Limits = std::numeric_limits<detail::Transformed<T, Params, Transform>>;
  return detail::reduction<true, T, Params>(name, Limits::has_infinity ? Limits::infinity() : Limits::max(),
                                            detail::Least(), transform);
}

template <Element T, class Params = NoParams, class Transform = detail::Unchanged>
constexpr auto maximum(detail::Name name, Transform transform = {}) {
  using Total = detail::Transformed<T, Params, Transform>;
  using Limits = std::numeric_limits<Total>;
  return detail::reduction<true, T, Params>(name, Limits::has_infinity ? Total(-Limits::infinity()) : Limits::min(),
                                            detail::Greatest(), transform);
}

template <Element T, class Params = NoParams, class Test = detail::Unchanged>
constexpr auto any(detail::Name name, Test test = {}) {
  return detail::reduction<true, T, Params>(name, false, detail::Either(), test);
}

template <Element T, class Params = NoParams, class Test = detail::Unchanged>
constexpr auto all(detail::Name name, Test test = {}) {
  return detail::reduction<true, T, Params>(name, true, detail::Both(), test);
}

/// `out[i]` is the reduction of the elements up to and with `i`.
constexpr auto scan(const detail::AnOperation auto& reduction) {
  return detail::running<detail::Pattern::scan>(reduction);
}
/// `out[i]` is the reduction of those before `i`.
constexpr auto exclusive_scan(const detail::AnOperation auto& reduction) {
  return detail::running<detail::Pattern::exclusive_scan>(reduction);
}

/// `a | b | ...`: each takes what the one before it makes, with no array in between. Operations whose parameters have
/// one type share one value, and different types make a `JoinedParams`.
constexpr auto fuse(const detail::AnOperation auto&... operations) { return (... | operations); }

}  // namespace graphynx
