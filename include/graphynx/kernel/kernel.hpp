#pragma once

#include <graphynx/kernel/choice.hpp>
#include <graphynx/kernel/loops.hpp>
#include <graphynx/kernel/stream.hpp>

namespace graphynx {

/// An operation on a target. It is a cheap handle that threads may share.
///
/// `run` takes the host's arrays and waits. `launch` takes buffers on the device, and once the kernel is compiled it
/// neither allocates, copies nor waits. Both take the inputs, the output and the parameters. The output may be one of
/// the inputs, except in a gather or a scatter, but may not overlap one in any other way.
template <auto op, class Target>
class Kernel {
  using Op = decltype(op);
  using A = typename Op::A;
  using B = typename Op::B;
  using Out = typename Op::Out;
  using Arrays = typename detail::Loops<op>::Arrays;
  template <class T>
  using Buffer = DeviceBuffer<T, Target>;

  static constexpr bool is_auto = std::is_same_v<Target, Auto>;
  static constexpr bool reduces = Op::pattern == detail::Pattern::reduce;
  static constexpr bool works_in_place = Op::inputs == 1 && !reduces && std::is_same_v<A, Out>;

 public:
  using Params = typename Op::Params;

  /// On the shared stream of the target's first device. Throws DeviceError if there is none.
  Kernel()
    requires(!is_auto)
  {
    if constexpr (!std::is_same_v<Target, Cpu>) queue_ = Stream<Target>::shared().queue();
  }
  explicit Kernel(const Stream<Target>& stream) : queue_(stream.queue()) {}
  explicit Kernel(AutoOptions options)
    requires is_auto
      : choice_(detail::start_choice(op.name.view(), Op::can_trace(), std::move(options))) {
    if constexpr (!Op::can_trace()) prepare({});
  }
  Kernel()
    requires is_auto
      : Kernel(AutoOptions{}) {}

  Stream<Target> stream() const { return Stream<Target>(queue()); }
  /// "cpu", "cuda:0", ...
  std::string device() const { return queue()->name; }
  /// Compiles now what these parameters need. An `AutoKernel` may move to another device, as it may in `run`.
  void prepare([[maybe_unused]] const Params& params = detail::no_params<Params>()) const {
    if constexpr (!detail::OnHost<Target>) {
      if (const auto queue = settled_queue(params); queue->device != nullptr) {
        const std::scoped_lock lock(queue->mutex);
        static_cast<detail::DeviceQueue&>(*queue).prepare(call_for(params));
      }
    }
  }

  void run(std::span<A> data, const Params& params = detail::no_params<Params>()) const
    requires works_in_place
  {
    run_arrays({data, data, data}, params);
  }
  /// A template only so that `run(data, {})` means the overload above.
  template <class = void>
  void run(std::span<const A> in, std::span<Out> out, const Params& params = detail::no_params<Params>()) const
    requires(Op::inputs == 1 && !reduces)
  {
    run_arrays({in, in, out}, params);
  }
  /// A gather or a scatter returns how many indices were out of range.
  auto run(std::span<const A> a, std::span<const B> b, std::span<Out> out,
           const Params& params = detail::no_params<Params>()) const
    requires(Op::inputs == 2 && !reduces)
  {
    run_arrays({a, b, out}, params);
    if constexpr (detail::has_indices(Op::pattern)) {
      const std::size_t bound = Op::pattern == detail::Pattern::gather ? a.size() : out.size();
      std::size_t skipped = 0;
      for (const B index : b) skipped += static_cast<std::uint64_t>(index) >= bound;
      return skipped;
    }
  }
  [[nodiscard]] Out run(std::span<const A> in, const Params& params = detail::no_params<Params>()) const
    requires(Op::inputs == 1 && reduces)
  {
    return total_of(in, in, params);
  }
  [[nodiscard]] Out run(std::span<const A> a, std::span<const B> b,
                        const Params& params = detail::no_params<Params>()) const
    requires(Op::inputs == 2 && reduces)
  {
    return total_of(a, b, params);
  }

  void launch(const Buffer<A>& data, const Params& params = detail::no_params<Params>()) const
    requires works_in_place
  {
    launch_buffers(data, data, data, params);
  }
  /// The output of a reduction has one element.
  template <class = void>
  void launch(const Buffer<A>& in, const Buffer<Out>& out, const Params& params = detail::no_params<Params>()) const
    requires(Op::inputs == 1)
  {
    launch_buffers(in, in, out, params);
  }
  void launch(const Buffer<A>& a, const Buffer<B>& b, const Buffer<Out>& out,
              const Params& params = detail::no_params<Params>()) const
    requires(Op::inputs == 2)
  {
    launch_buffers(a, b, out, params);
  }

 private:
  std::shared_ptr<detail::Queue> queue() const {
    if constexpr (std::is_same_v<Target, Cpu>) return queue_ ? queue_ : Stream<Cpu>::shared().queue();
    return choice_ ? choice_->current() : queue_;
  }

  std::shared_ptr<detail::Queue> settled_queue(const Params& params) const {
    if (std::shared_ptr<detail::Queue> now = queue(); !choice_ || now->device == nullptr) return now;
    return choice_->settle(call_for(params));
  }

  // It holds until this thread traces again.
  static detail::Call call_for(const Params& params) {
    static_assert(Op::can_trace() || is_auto || std::is_same_v<Target, Cuda> || std::is_same_v<Target, Hip>,
                  "OpenCL and WebGPU run generic bodies only: write `auto` for the type of each value");
    constexpr std::uint64_t key = op.key();
    detail::Call call{op.name.view(),  Op::pattern, dtype_of<A>(), dtype_of<B>(),
                      dtype_of<Out>(), nullptr,     key,           std::as_bytes(std::span(&params, 1))};
    if constexpr (Op::can_trace()) call.tape = &detail::trace(op, params);
    return call;
  }

  [[gnu::always_inline]] static void check_lengths(std::size_t a, std::size_t b, std::size_t out) {
    if (Op::pattern != detail::Pattern::gather && a != b) detail::throw_unequal(op.name.view(), a, b);
    if (!reduces && Op::pattern != detail::Pattern::scatter && b != out) detail::throw_unequal(op.name.view(), b, out);
    if (reduces && out != 1)
      throw PipelineError("the output of " + std::string(op.name.view()) + " must have one element");
  }

  static void run_on_host(const detail::Queue& queue, const Arrays& arrays, const Params& params) {
    if constexpr (!std::is_same_v<Target, Cpu>) {
      if (const unsigned threads = static_cast<const detail::HostQueue&>(queue).threads; threads != 0)
        return detail::Loops<op>::run_on_threads(arrays, params, threads);
    }
    detail::Loops<op>::run(arrays, params);
  }

  [[gnu::always_inline]] void run_arrays(const Arrays& arrays, const Params& params) const {
    check_lengths(arrays.a.size(), arrays.b.size(), arrays.out.size());
    if constexpr (std::is_same_v<Target, Cpu>) {
      detail::Loops<op>::run(arrays, params);
    } else if constexpr (detail::OnHost<Target>) {
      run_on_host(*queue_, arrays, params);
    } else if (const auto queue = settled_queue(params); queue->device == nullptr) {
      run_on_host(*queue, arrays, params);
    } else {
      detail::run_with_copies(static_cast<detail::DeviceQueue&>(*queue), call_for(params), std::as_bytes(arrays.a),
                              std::as_bytes(arrays.b), std::as_writable_bytes(arrays.out));
    }
  }

  Out total_of(std::span<const A> a, std::span<const B> b, const Params& params) const {
    Out total{};
    run_arrays({a, b, {&total, 1}}, params);
    return total;
  }

  void launch_buffers(const Buffer<A>& a, const Buffer<B>& b, const Buffer<Out>& out, const Params& params) const {
    check_lengths(a.size(), b.size(), out.size());
    const std::shared_ptr<detail::Queue> on = queue();
    on->require_own(out.region());
    for (const detail::Region* in : {&a.region(), &b.region()}) {
      on->require_own(*in);
      const bool is_in_place = !reduces && !detail::has_indices(Op::pattern) && in->offset == out.region().offset;
      if (in->overlaps(out.region()) && !is_in_place)
        throw PipelineError("the output of " + std::string(op.name.view()) + " overlaps an input");
    }
    const std::scoped_lock lock(on->mutex);
    if constexpr (!detail::OnHost<Target>) {
      if (on->device != nullptr)
        return static_cast<detail::DeviceQueue&>(*on).launch(call_for(params), a.region(), b.region(), out.region());
    }
    if constexpr (detail::OnHost<Target> || is_auto) {
      const auto command = [queue = on.get(), a, b, out, params] {
        run_on_host(*queue, {{a.data(), a.size()}, {b.data(), b.size()}, {out.data(), out.size()}}, params);
      };
      on->recording != nullptr ? on->submit(command) : command();
    }
  }

  std::shared_ptr<detail::Queue> queue_;
  std::shared_ptr<detail::Choice> choice_;
};

/// Takes the first of CUDA, HIP, other GPUs and the CPU that can load it. `device()` tells which.
template <auto op>
using AutoKernel = Kernel<op, Auto>;

}  // namespace graphynx
