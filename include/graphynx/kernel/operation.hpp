#pragma once

#include <graphynx/kernel/math.hpp>
#include <graphynx/kernel/params.hpp>
#include <graphynx/kernel/pattern.hpp>
#include <string_view>

/// What the functions of operations.hpp return. Each is a value that can be a template's argument.
namespace graphynx::detail {

/// For messages, which show the start of a long one, and for finding code that was compiled ahead of time.
struct Name {
  constexpr Name(const char* text) { append(text); }
  constexpr void append(std::string_view text) {
    for (const char letter : text) {
      if (size < sizeof start) start[size++] = letter;
      mix(letter);
    }
  }
  constexpr void mix(std::uint64_t word) { hash = (hash ^ word) * 0x100000001B3; }
  constexpr std::string_view view() const { return {start, size}; }

  char start[48]{};
  std::size_t size = 0;
  std::uint64_t hash = 0xCBF29CE484222325;
};

/// A user's function. It is given its own part of the parameters last, unless it has no place for them.
template <class Params, class Body>
struct Bound {
  template <class... Xs>
  static constexpr bool takes_params = std::is_invocable_v<const Body&, Xs..., const Params&>;
  /// Only a generic function takes traced values.
  template <class... Xs>
  static constexpr bool takes = takes_params<Xs...> || std::is_invocable_v<const Body&, Xs...>;

  template <class All, class... Xs>
  GRAPHYNX_FN constexpr auto operator()([[maybe_unused]] const All& all, Xs... xs) const {
    static_assert(takes<Xs...>,
                  "a kernel's body must take the values that its kind gives, and then the parameters if it wants them");
    if constexpr (!takes_params<Xs...>) {
      return body(xs...);
    } else if constexpr (std::is_same_v<Params, NoParams>) {
      return body(xs..., NoParams{});
    } else {
      return body(xs..., static_cast<const Params&>(all));
    }
  }

  Body body;
};

/// What a body takes besides the first element.
enum class Second : std::uint8_t { nothing, element, index };

/// Makes an `Out` from the elements at one place.
template <Second second, class A, class B, class Out, class Function>
struct Stage {
  static constexpr bool can_trace() {
    if constexpr (second == Second::nothing) {
      return Function::template takes<Traced<A>>;
    } else {
      return Function::template takes<Traced<A>, Traced<std::conditional_t<second == Second::index, std::uint64_t, B>>>;
    }
  }

  GRAPHYNX_FN constexpr auto operator()(auto a, [[maybe_unused]] auto b, [[maybe_unused]] auto index,
                                        const auto& params) const {
    if constexpr (second == Second::nothing) {
      return gx::cast<Out>(function(params, a));
    } else if constexpr (second == Second::element) {
      return gx::cast<Out>(function(params, a, b));
    } else {
      return gx::cast<Out>(function(params, a, index));
    }
  }

  Function function;
};

template <class First, class Next>
struct Chain {
  static constexpr bool can_trace() { return First::can_trace() && Next::can_trace(); }

  GRAPHYNX_FN constexpr auto operator()(auto a, auto b, auto index, const auto& params) const {
    const auto made = first(a, b, index, params);
    // A body that ignores its input gives a plain number even while it is traced.
    using Made = std::conditional_t<Element<decltype(a)>, decltype(made), Traced<Plain<decltype(made)>>>;
    return next(Made(made), b, index, params);
  }

  First first;
  Next next;
};

template <class T, class Function, bool is_commutative>
struct Fold {
  static constexpr bool commutes = is_commutative;
  static constexpr bool can_trace() { return Function::template takes<Traced<T>, Traced<T>>; }

  GRAPHYNX_FN constexpr auto operator()(auto left, auto right, const auto& params) const {
    return gx::cast<T>(function(params, left, right));
  }

  Function function;
  T identity;
};

struct NoFold {
  static constexpr bool can_trace() { return true; }
};

/// With one input, `B` is `A`. The second input of a gather or a scatter is its indices.
template <Pattern its_pattern, int its_inputs, class ItsA, class ItsB, class ItsOut, class ItsParams, class Make,
          class Combine = NoFold>
struct Operation {
  static constexpr Pattern pattern = its_pattern;
  static constexpr int inputs = its_inputs;
  using A = ItsA;
  using B = ItsB;
  using Out = ItsOut;
  using Params = ItsParams;

  static constexpr bool can_trace() {
#ifdef GRAPHYNX_DEVICE_PASS
    // The host's code is thrown away there, and tracing would look to nvcc like a device's call to the host.
    return true;
#else
    return Make::can_trace() && Combine::can_trace();
#endif
  }
  /// Code that was compiled ahead of time goes by this, so that it is never run on other types.
  constexpr std::uint64_t key() const {
    Name all = name;
    all.mix(static_cast<unsigned>(pattern) | inputs << 4 | dtype_of<A>() << 8 | dtype_of<B>() << 16 |
            dtype_of<Out>() << 24 | sizeof(Params) << 32);
    return all.hash;
  }

  Name name;
  Make element;
  Combine fold = {};
};

template <class T>
concept AnOperation = requires { T::pattern; };

template <AnOperation Op>
const Tape& trace(const Op& op, const typename Op::Params& params) {
  Tape& tape = start_tape();
#ifndef GRAPHYNX_DEVICE_PASS
  using Out = Traced<typename Op::Out>;
  const auto a = Traced<typename Op::A>::from(TapeInput::a);
  const auto b = Traced<typename Op::B>::from(TapeInput::b);
  tape.element = Out(op.element(a, b, Traced<std::uint64_t>::from(TapeInput::index), params)).node();
  if constexpr (is_fold(Op::pattern)) {
    const Out left = Out::from(TapeInput::left);
    tape.combined = Out(op.fold(left, Out::from(TapeInput::right), params)).node();
    tape.identity = Out(op.fold.identity).node();
  }

#endif
  return tape;
}

/// For `Flow::apply`.
template <AnOperation Op>
const Tape& trace_step(const Op& op, const typename Op::Params& params) {
  static_assert(Op::pattern == Pattern::map, "only a map or a zip can be a step of a graph");
  static_assert(Op::can_trace(),
                "only a generic body can be a step of a graph: write `auto` for the type of each value");
  return trace(op, params);
}

}  // namespace graphynx::detail
