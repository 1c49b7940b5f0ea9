#pragma once

#include <graphynx/kernel/number.hpp>
#include <graphynx/kernel/tape.hpp>

namespace graphynx {

/// What a generic body is given in place of a `T`, on its way to a GPU. It has C++'s operators and conversions, and
/// notes what is done to it. It has no value, so it cannot decide an `if`.
template <Element T>
class Traced {
 public:
  Traced() : Traced(T{}) {}
  /// A value of the host, which becomes an argument of the kernel.
  template <Element From>
  Traced(From host) : node_(detail::record_constant(type, word_of(static_cast<T>(host)))) {}
  template <Element From>
  Traced(Traced<From> other)
      : node_(type == other.type ? other.node() : detail::record({detail::TapeOp::convert, type, other.node()})) {}

  template <Element To>
  explicit operator To() const {
    static_assert(
        !std::is_same_v<To, bool>,
        "a generic kernel body cannot branch on its data: use gx::select, or give the body's parameters their "
        "types and compile it ahead of time with graphynx_emit_kernels");
    static_assert(std::is_same_v<To, bool>, "a generic kernel body converts its data with gx::cast<T>");
    return {};
  }

  static constexpr DType::Id type = dtype_of<T>();
  template <class... Operands>
  static Traced from(detail::TapeOp op, Operands... operands) {
    return Traced(detail::TapeNode{op, type, operands.node()...});
  }
  static Traced from(detail::TapeInput input) {
    return Traced(detail::TapeNode{detail::TapeOp::input, type, static_cast<std::uint32_t>(input)});
  }
  std::uint32_t node() const { return node_; }

 private:
  explicit Traced(const detail::TapeNode& node) : node_(detail::record(node)) {}
  static std::uint64_t word_of(T value) {
    std::uint64_t word = 0;
    __builtin_memcpy(&word, &value, sizeof value);
    return word;
  }

  std::uint32_t node_;
};

namespace detail {
template <class A, class B>
using Common = Traced<decltype(Plain<A>{} + Plain<B>{})>;
}  // namespace detail

// NOLINTBEGIN(bugprone-macro-parentheses)
// The right side of a shift keeps no type of its own, which for a count in range changes nothing.
#define GRAPHYNX_OPERATOR(sign, op)                                \
  template <class A, class B>                                      \
    requires detail::AnyTraced<A, B>                               \
  auto operator sign(A a, B b) {                                   \
    using Result = Traced<decltype(Plain<A>{1} sign Plain<B>{1})>; \
    return Result::from(detail::TapeOp::op, Result(a), Result(b)); \
  }                                                                \
  template <class T, Number B>                                     \
  Traced<T>& operator sign## = (Traced<T> & a, B b) {              \
    return a = a sign b;                                           \
  }
GRAPHYNX_OPERATOR(+, add)
GRAPHYNX_OPERATOR(-, subtract)
GRAPHYNX_OPERATOR(*, multiply)
GRAPHYNX_OPERATOR(/, divide)
GRAPHYNX_OPERATOR(%, remainder)
GRAPHYNX_OPERATOR(&, bit_and)
GRAPHYNX_OPERATOR(|, bit_or)
GRAPHYNX_OPERATOR(^, bit_xor)
GRAPHYNX_OPERATOR(<<, shift_left)
GRAPHYNX_OPERATOR(>>, shift_right)
#undef GRAPHYNX_OPERATOR

#define GRAPHYNX_CONDITION(sign, op, Operand, first, second)                        \
  template <class A, class B>                                                       \
    requires detail::AnyTraced<A, B>                                                \
  Traced<bool> operator sign(A a, B b) {                                            \
    using Both [[maybe_unused]] = detail::Common<A, B>;                             \
    return Traced<bool>::from(detail::TapeOp::op, Operand(first), Operand(second)); \
  }
GRAPHYNX_CONDITION(==, equal, Both, a, b)
GRAPHYNX_CONDITION(<, less, Both, a, b)
GRAPHYNX_CONDITION(>, less, Both, b, a)
GRAPHYNX_CONDITION(<=, at_most, Both, a, b)
GRAPHYNX_CONDITION(>=, at_most, Both, b, a)
// Both sides are evaluated, which is safe: on a device no operation can trap.
GRAPHYNX_CONDITION(&&, bit_and, Traced<bool>, a, b)
GRAPHYNX_CONDITION(||, bit_or, Traced<bool>, a, b)
#undef GRAPHYNX_CONDITION
// NOLINTEND(bugprone-macro-parentheses)

template <class T>
Traced<bool> operator!(Traced<T> a) {
  return Traced<bool>::from(detail::TapeOp::bit_not, Traced<bool>(a));
}
template <class A, class B>
  requires detail::AnyTraced<A, B>
Traced<bool> operator!=(A a, B b) {
  return !(a == b);
}
template <class T>
Traced<decltype(+T{})> operator+(Traced<T> a) {
  return a;
}
template <class T>
auto operator-(Traced<T> a) {
  return decltype(+a)::from(detail::TapeOp::negate, +a);
}
template <class T>
  requires std::is_integral_v<T>
auto operator~(Traced<T> a) {
  return decltype(+a)::from(detail::TapeOp::bit_not, +a);
}
template <class T>
Traced<T>& operator++(Traced<T>& a) {
  return a += 1;
}
template <class T>
Traced<T>& operator--(Traced<T>& a) {
  return a -= 1;
}

}  // namespace graphynx
