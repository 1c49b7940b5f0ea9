#pragma once

#include <graphynx/kernel/number.hpp>
#include <utility>

namespace graphynx {

struct NoParams {};

/// The parameters of fused operations, where they differ: `{{.scale = 2}, {.bias = 1}}`.
template <class... Parts>
struct JoinedParams : Parts... {};

namespace detail {

// Braces may be left out around arrays and nested structs. So a flat list of probes reaches every member of an
// aggregate, and stops at the first that a probe does not convert to.
struct PlainProbe {
  template <class T>
    requires Element<T> || std::is_enum_v<T> || (std::is_empty_v<T> && std::is_aggregate_v<T>)
  operator T() const;
};
struct AnyProbe {
  template <class T>
    requires(!std::is_aggregate_v<T>)
  operator T() const;
};

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmissing-braces"
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"
template <std::size_t>
using ProbeAt = PlainProbe;
template <class T, class... Last, std::size_t... places>
constexpr bool takes_probes(std::index_sequence<places...> /*count*/) {
  return requires { T{ProbeAt<places>{}..., Last{}...}; };
}
#pragma GCC diagnostic pop

template <class T, std::size_t low = 0, std::size_t high = sizeof(T)>
constexpr std::size_t plain_members() {
  constexpr std::size_t middle = (low + high + 1) / 2;
  if constexpr (low == high) {
    return low;
  } else if constexpr (takes_probes<T>(std::make_index_sequence<middle>())) {
    return plain_members<T, middle, high>();
  } else {
    return plain_members<T, low, middle - 1>();
  }
}

template <class T>
constexpr bool holds_only_numbers() {
  // A reference would take a probe, but cannot be left to its default.
  if constexpr (std::is_class_v<T> && std::is_aggregate_v<T> && std::is_trivially_copyable_v<T> &&
                std::is_default_constructible_v<T>) {
    constexpr auto members = std::make_index_sequence<plain_members<T>()>();
    return takes_probes<T>(members) && !takes_probes<T, AnyProbe>(members);
  } else {
    return false;
  }
}

/// CUDA passes 4 KiB to a kernel, and some of that is ours.
inline constexpr std::size_t most_params_bytes = 3840;

template <class Params>
constexpr void check_params() {
  static_assert(sizeof(Params) <= most_params_bytes,
                "kernel parameters cannot cross to a device if they are over 3,840 bytes");
  if constexpr (sizeof(Params) <= most_params_bytes) {
    static_assert(
        holds_only_numbers<Params>(),
        "these kernel parameters cannot cross to a device: they must be a plain struct of numbers, bools, enums, "
        "arrays and such structs, with no pointer, reference, string or container");
  }
}

template <class A, class B>
struct Join {
  using Type = JoinedParams<A, B>;
};
template <class... As, class B>
struct Join<JoinedParams<As...>, B> {
  using Type = JoinedParams<As..., B>;
};

/// Operations whose parameters have one type share one value.
template <class A, class B>
struct Merge {
  using Type = std::conditional_t<std::is_same_v<B, NoParams> || std::is_base_of_v<B, A>, A,
                                  std::conditional_t<std::is_same_v<A, NoParams>, B, typename Join<A, B>::Type>>;
};
template <class A, class B, class... Rest>
struct Merge<A, JoinedParams<B, Rest...>> : Merge<typename Merge<A, B>::Type, JoinedParams<Rest...>> {};
template <class A>
struct Merge<A, JoinedParams<>> {
  using Type = A;
};

/// The default argument of `run` and `launch`.
template <class Params>
constexpr Params no_params() {
  static_assert(std::is_empty_v<Params>, "this kernel has parameters, so give it their values");
  return {};
}

}  // namespace detail
}  // namespace graphynx
