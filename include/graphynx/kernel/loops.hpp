#pragma once

#include <algorithm>
#include <exception>
#include <graphynx/kernel/operation.hpp>
#include <memory>
#include <span>
#include <thread>

/// The CPU's side of each pattern. Parameters go by value, so that no store can alias them.
namespace graphynx::detail {

/// The unit of work for a thread, and of partial totals. It is fixed, so that results do not depend on the threads.
inline constexpr std::size_t chunk_size = 1 << 16;

constexpr std::size_t chunks_in(std::size_t count) { return (count + chunk_size - 1) / chunk_size; }

/// Calls `work(chunk, begin, end)`, and throws what it threw.
template <class Work>
void for_chunks(std::size_t count, unsigned most_threads, const Work& work) {
  const std::size_t chunks = chunks_in(count);
  const std::size_t threads = std::clamp<std::size_t>(chunks, 1, most_threads);
  std::vector<std::exception_ptr> failures(threads);
  const auto share = [&](std::size_t thread) {
    try {
      for (std::size_t chunk = chunks * thread / threads; chunk < chunks * (thread + 1) / threads; ++chunk)
        work(chunk, chunk * chunk_size, std::min(count, (chunk + 1) * chunk_size));
    } catch (...) {
      failures[thread] = std::current_exception();
    }
  };
  {
    std::vector<std::jthread> others;
    for (std::size_t thread = 1; thread < threads; ++thread) others.emplace_back(share, thread);
    share(0);
  }
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
}

template <auto op>
struct Loops {
  using Op = decltype(op);
  using A = typename Op::A;
  using B = typename Op::B;
  using Out = typename Op::Out;
  using Params = typename Op::Params;

  /// With one input, `b` is not read.
  struct Arrays {
    std::span<const A> a;
    std::span<const B> b;
    std::span<Out> out;

    std::size_t count() const { return has_indices(Op::pattern) ? b.size() : a.size(); }
  };

  [[gnu::always_inline]] static Out element(const Arrays& in, std::size_t i, const Params& params) {
    return op.element(in.a[i], Op::inputs == 2 ? in.b[i] : B{}, std::uint64_t{i}, params);
  }

  [[gnu::always_inline]] static void each(const Arrays in, std::size_t begin, std::size_t end, const Params params) {
    for (std::size_t i = begin; i < end; ++i) {
      if constexpr (Op::pattern == Pattern::map) {
        in.out[i] = element(in, i, params);
      } else if constexpr (const auto place = static_cast<std::uint64_t>(in.b[i]); Op::pattern == Pattern::gather) {
        if (place < in.a.size()) in.out[i] = op.element(in.a[place], B{}, std::uint64_t{i}, params);
      } else {
        if (place < in.out.size()) in.out[place] = element(in, i, params);
      }
    }
  }

  /// Where the order is free, several running totals fill a vector register and lose fewer digits.
  static Out fold(const Arrays in, std::size_t begin, std::size_t end, const Params params) {
    Out total = op.fold.identity;
    if constexpr (op.fold.commutes) {
      constexpr std::size_t lanes = 32;
      Out totals[lanes];
      std::fill_n(totals, lanes, total);
      for (; begin + lanes <= end; begin += lanes) {
        for (std::size_t lane = 0; lane < lanes; ++lane)
          totals[lane] = op.fold(totals[lane], element(in, begin + lane, params), params);
      }
      for (const Out part : totals) total = op.fold(total, part, params);
    }
    for (; begin < end; ++begin) total = op.fold(total, element(in, begin, params), params);
    return total;
  }

  [[gnu::always_inline]] static void scan(const Arrays in, std::size_t begin, std::size_t end, Out total,
                                          const Params params) {
    for (std::size_t i = begin; i < end; ++i) {
      const Out before = total;
      total = op.fold(total, element(in, i, params), params);
      in.out[i] = Op::pattern == Pattern::scan ? total : before;
    }
  }

  [[gnu::always_inline]] static void run(const Arrays& in, const Params& params) {
    if constexpr (Op::pattern == Pattern::reduce) {
      Out total = op.fold.identity;
      for (std::size_t begin = 0; begin < in.count(); begin += chunk_size)
        total = op.fold(total, fold(in, begin, std::min(in.count(), begin + chunk_size), params), params);
      in.out[0] = total;
    } else if constexpr (is_fold(Op::pattern)) {
      scan(in, 0, in.count(), op.fold.identity, params);
    } else {
      each(in, 0, in.count(), params);
    }
  }

  /// A scatter stays on one thread, since equal indices would race.
  static void run_on_threads(const Arrays& in, const Params& params, unsigned threads) {
    if constexpr (!is_fold(Op::pattern)) {
      for_chunks(in.count(), Op::pattern == Pattern::scatter ? 1 : threads,
                 [&](std::size_t /*chunk*/, std::size_t begin, std::size_t end) { each(in, begin, end, params); });
    } else {
      const std::size_t chunks = chunks_in(in.count());
      const auto totals = std::make_unique<Out[]>(chunks + 1);
      totals[0] = op.fold.identity;
      for_chunks(in.count(), threads, [&](std::size_t chunk, std::size_t begin, std::size_t end) {
        totals[chunk + 1] = fold(in, begin, end, params);
      });
      for (std::size_t chunk = 0; chunk < chunks; ++chunk)
        totals[chunk + 1] = op.fold(totals[chunk], totals[chunk + 1], params);
      if constexpr (Op::pattern == Pattern::reduce) {
        in.out[0] = totals[chunks];
      } else {
        for_chunks(in.count(), threads, [&](std::size_t chunk, std::size_t begin, std::size_t end) {
          scan(in, begin, end, totals[chunk], params);
        });
      }
    }
  }
};

}  // namespace graphynx::detail
