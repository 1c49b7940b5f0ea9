#include "backends/cpu/tensors/loop.hpp"

#include <algorithm>

#include "models/ops/ops.hpp"

namespace graphynx::cpu {
namespace {

constexpr std::size_t value_bytes = round_up(array_rows * sizeof(u64), 64);
constexpr std::size_t every_row = ~std::size_t{0};

// Calls `visit` with null pointers to the stored type and to that of the machine.
template <class Visit>
void with_types(const DType& storage, Kind kind, const Visit& visit) {
  if (storage == DType::f32) return visit(static_cast<u32*>(nullptr), static_cast<u32*>(nullptr));
  if (storage != DType::i32) return visit(static_cast<i64*>(nullptr), static_cast<i64*>(nullptr));
  if (kind == Kind::flag) return visit(static_cast<i32*>(nullptr), static_cast<u8*>(nullptr));
  return visit(static_cast<i32*>(nullptr), static_cast<i64*>(nullptr));
}

template <class To, class From>
void copy_run(To* __restrict to, i64 to_stride, const From* __restrict from, i64 from_stride, i64 count) {
  if (to_stride == 1 && from_stride == 1) {
    std::copy_n(from, count, to);
  } else if (to_stride == 1 && from_stride == 0) {
    std::fill_n(to, count, static_cast<To>(*from));
  } else {
    for (i64 i = 0; i < count; ++i) to[i * to_stride] = static_cast<To>(from[i * from_stride]);
  }
}

// Several partial sums, so that it is vector code, and in f64, so that a long one loses nothing.
f64 sum_of(const f32* values, i64 count) {
  std::array<f64, 8> sums{};
  i64 at = 0;
  for (; at + 8 <= count; at += 8) {
    for (int lane = 0; lane < 8; ++lane) sums[lane] += values[at + lane];
  }
  for (; at < count; ++at) sums[0] += values[at];
  return sums[0] + sums[1] + sums[2] + sums[3] + sums[4] + sums[5] + sums[6] + sums[7];
}

template <class T, class Total>
Total folded(Op op, Total total, const T* values, i64 count) {
  const auto by = [&](const auto& step) {
    for (i64 i = 0; i < count; ++i) total = step(total, static_cast<Total>(values[i]));
    return total;
  };
  if (op == Op::greatest) return by([](Total a, Total b) { return a >= b || std::isnan(a) ? a : b; });
  if (op != Op::add && op != Op::multiply) return by([](Total a, Total b) { return a <= b || std::isnan(a) ? a : b; });
  if constexpr (std::is_integral_v<T>) {
    if (op == Op::add) return by([](Total a, Total b) { return gx_add(a, b); });
    return by([](Total a, Total b) { return gx_multiply(a, b); });
  } else {
    if constexpr (std::is_same_v<T, f32>) {
      if (op == Op::add) return total + sum_of(values, count);
    }
    return op == Op::add ? by(std::plus()) : by(std::multiplies());
  }
}

}  // namespace

// Some consecutive indices, cut into runs along the last dim.
class LoopKernel::Block {
 public:
  Block(const LoopKernel& kernel, Addresses buffers)
      : kernel_(kernel),
        loop_(kernel.loop_),
        code_(loop_.code),
        buffers_(buffers),
        memory_(thread_memory(code_.size())) {
    for (Value at = 0; at < code_.size(); ++at) {
      for (std::size_t row = 0; code_[at].code == Code::constant && row < array_rows; ++row)
        set_element(code_[at].kind, array(at), row, code_[at].constant.word, {});
    }
  }

  void compute(i64 first, i64 count) {
    cut(first, count);
    for (Value at = 0; at + 1 < code_.size(); ++at) {
      if (code_[at].code == Code::load) load(at);
      if (code_[at].code != Code::primitive) continue;
      const std::vector<Value>& arguments = code_[at].arguments;
      Operands operands{array(at), {}, {every_row, every_row, every_row}};
      for (std::size_t i = 0; i < 3; ++i) operands.arguments[i] = array(arguments[i < arguments.size() ? i : 0]);
      kernel_.kernels_[at](operands, count, arena_);
    }
  }

  void store() {
    with_types(storage_of(loop_.out), code_[loop_.result()].kind, [&]<class Stored, class T>(Stored*, T*) {
      for (const Run& run : runs_)
        copy_run(static_cast<Stored*>(buffers_[loop_.out.buffer]) + start_of(run, loop_.out.at),
                 loop_.out.at.strides.back(), array<T>(loop_.result()) + run.first, 1, run.count);
    });
  }

  // `left` counts what the total still lacks.
  template <class T, class Total>
  void reduce(Total& total, i64& left) {
    const auto identity = static_cast<Total>(*array<T>(code_.back().arguments[1]));
    for (const Run& run : runs_) {
      if (left == 0) std::tie(total, left) = std::pair(identity, loop_.reduced());
      total = folded(primitives()[*loop_.reduction].op, total, array<T>(loop_.result()) + run.first, run.count);
      left -= run.count;
      if (left != 0) continue;
      const i64 place = start_of(run, loop_.out.at);
      if (storage_of(loop_.out) == DType::i32) {
        static_cast<i32*>(buffers_[loop_.out.buffer])[place] = static_cast<i32>(total);
      } else {
        static_cast<T*>(buffers_[loop_.out.buffer])[place] = static_cast<T>(total);
      }
    }
  }

 private:
  struct Run {
    i64 first;
    i64 count;
    // Where its indices are in `indices_`.
    std::size_t indices;
  };

  // Kernels compute on a few stale elements past the end, so it starts as zeros.
  static char* thread_memory(std::size_t values) {
    thread_local std::vector<u64> memory;
    memory.resize(std::max(memory.size(), (values * value_bytes + 64) / sizeof(u64)));
    return reinterpret_cast<char*>(memory.data()) + -reinterpret_cast<std::uintptr_t>(memory.data()) % 64;
  }

  template <class T = char>
  T* array(Value value) const {
    return reinterpret_cast<T*>(memory_ + value * value_bytes);
  }
  const DType& storage_of(const Access& access) const { return kernel_.plan_.buffers[access.buffer].storage; }

  void cut(i64 first, i64 count) {
    const Dims& dims = loop_.dims;
    runs_.clear();
    indices_.clear();
    next_.resize(dims.size());
    for (std::size_t axis = dims.size(); axis-- > 0; first /= dims[axis]) next_[axis] = first % dims[axis];
    for (i64 done = 0; done < count; done += runs_.back().count) {
      runs_.push_back({done, std::min(count - done, dims.back() - next_.back()), indices_.size()});
      indices_.insert(indices_.end(), next_.begin(), next_.end());
      next_.back() = 0;
      for (std::size_t axis = dims.size() - 1; axis-- > 0; next_[axis] = 0) {
        if (++next_[axis] < dims[axis]) break;
      }
    }
  }

  i64 start_of(const Run& run, const Strided& at) const {
    i64 place = at.offset;
    for (std::size_t axis = 0; axis < at.strides.size(); ++axis)
      place += indices_[run.indices + axis] * at.strides[axis];
    return place;
  }

  // The part of a run that all guards let through. Their indices never fall along it.
  std::pair<i64, i64> inside(const Run& run, const std::vector<Loop::Guard>& guards) const {
    i64 first = 0;
    i64 end = run.count;
    for (const auto& [index, bound] : guards) {
      const i64 start = start_of(run, index);
      const i64 step = index.strides.back();
      const auto steps_to = [&](i64 limit) {
        return start >= limit ? 0 : (step == 0 ? run.count : (limit - start + step - 1) / step);
      };
      first = std::max(first, steps_to(0));
      end = std::min(end, steps_to(bound));
    }
    return {std::min(first, end), end};
  }

  void load(Value at) {
    const Loop::Operand& operand = loop_.operands[code_[at].detail];
    const i64 stride = operand.from.at.strides.back();
    with_types(storage_of(operand.from), code_[at].kind, [&]<class Stored, class T>(Stored*, T*) {
      const auto* from = static_cast<const Stored*>(buffers_[operand.from.buffer]);
      for (const Run& run : runs_) {
        T* to = array<T>(at) + run.first;
        const i64 start = start_of(run, operand.from.at);
        if (code_[at].arguments.empty()) {
          copy_run(to, 1, from + start, stride, run.count);
        } else if (operand.guards.empty()) {
          const i64* shifts = array<i64>(code_[at].arguments[0]) + run.first;
          for (i64 i = 0; i < run.count; ++i) to[i] = static_cast<T>(from[start + i * stride + shifts[i]]);
        } else {
          const auto [first, end] = inside(run, operand.guards);
          std::fill_n(to, run.count, *array<T>(code_[at].arguments[0]));
          if (first < end) copy_run(to + first, 1, from + (start + first * stride), stride, end - first);
        }
      }
    });
  }

  const LoopKernel& kernel_;
  const Loop& loop_;
  const std::vector<Instruction>& code_;
  Addresses buffers_;
  char* memory_;
  std::vector<Run> runs_;
  std::vector<i64> indices_;
  std::vector<i64> next_;
  Arena arena_;
};

LoopKernel::LoopKernel(Loop loop, const TensorPlan& plan) : loop_(std::move(loop)), plan_(plan) {
  for (const Instruction& instruction : loop_.code)
    kernels_.push_back(instruction.code == Code::primitive ? primitive_kernel(static_cast<u32>(instruction.detail))
                                                           : nullptr);
  // Short runs cost more than scattered stores do.
  const std::size_t rank = loop_.dims.size();
  if (loop_.reduction || rank < 2 || loop_.dims[rank - 1] >= 8 || loop_.dims[rank - 2] < 32) return;
  std::vector<i64> order = nn::axes_from(0, rank);
  std::swap(order[rank - 1], order[rank - 2]);
  for (Strided* each : loop_.accesses()) *each = each->permuted(order);
  loop_.dims = loop_.out.at.dims;
}

void LoopKernel::run(Addresses buffers, i64 first_result, i64 end_result) const {
  Block block(*this, buffers);
  const Kind kind = loop_.code[loop_.result()].kind;
  f64 real = 0;
  i64 whole = 0;
  i64 left = 0;
  const i64 end = end_result * loop_.reduced();
  for (i64 first = first_result * loop_.reduced(); first < end; first += block_rows) {
    block.compute(first, std::min<i64>(block_rows, end - first));
    if (!loop_.reduction) {
      block.store();
    } else if (kind == Kind::i64) {
      block.reduce<i64>(whole, left);
    } else {
      kind == Kind::f32 ? block.reduce<f32>(real, left) : block.reduce<f64>(real, left);
    }
  }
}

}  // namespace graphynx::cpu
