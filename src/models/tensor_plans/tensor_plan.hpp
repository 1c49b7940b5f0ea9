#pragma once

#include <variant>

#include "expr/machine.hpp"
#include "models/ops/loaded_model.hpp"
#include "models/ops/strided.hpp"

// A model that is too large for one thread a row, as a list of tasks over whole tensors. Views cost nothing, and
// element-wise operations fuse into the loop that uses them.
namespace graphynx {

// Devices hold f32, f16, bf16, f64, i32 and i64. Other types are widened to those.
DType storage_for(const DType& type);

struct Access {
  u32 buffer = 0;
  Strided at = {};
};

// For each index of `dims`, the code works out a value. Those past the first `kept` dims are reduced.
struct Loop {
  struct Guard {
    Strided index;
    i64 bound;
  };
  // `Code::load` of this number. Where the index of a guard is not from 0 to its bound, it gives its first argument.
  // With no guards, an argument is added to the place that it reads.
  struct Operand {
    Access from;
    std::vector<Guard> guards = {};
  };

  Dims dims;
  std::size_t kept = 0;
  Access out = {};
  std::vector<Operand> operands = {};
  // It ends by emitting the value, and for a reduction then the start of the total.
  std::vector<Instruction> code = {};
  std::optional<u32> reduction = {};

  i64 results() const { return count_of(std::span(dims).first(kept)); }
  i64 reduced() const { return count_of(std::span(dims).subspan(kept)); }
  Value result() const { return code.back().arguments[0]; }
  // Drops dims of 1, and joins neighbours where every access allows it. At least one is kept.
  void simplify();
  // Of the output, the operands and their guards.
  std::vector<Strided*> accesses();
};

// [batch, m, k] by [batch, k, n] into a row-major [batch, m, n]. Each matrix has a stride of 1 in one of its dims.
struct Product {
  Access a;
  Access b;
  Access out;
  bool is_for_library = false;
};

// A convolution or a pooling of [N, C, H, W], for a library. All its tensors are dense.
struct SlidingTask {
  // What the library does to each result, in order, before it stores it.
  struct Follower {
    // add, multiply or, as the last, relu
    TensorOp op;
    // [1, C, 1, 1], or laid out as the result.
    Access operand = {};
  };

  TensorPtr node;
  Access x;
  Access weights;
  Access out;
  std::vector<Follower> followers = {};
};

// All its tensors are row-major, and whole buffers.
struct CustomTask {
  TensorPtr node;
  std::vector<u32> inputs;
  Access out;
};

using Task = std::variant<Loop, Product, SlidingTask, CustomTask>;
u32 output_of(const Task& task);

struct TensorPlan {
  struct Buffer {
    DType storage;
    i64 count = 0;
    // It depends on no input. So it is filled once, from `constant` or by a task, and all runs share it.
    bool is_fixed = false;
    std::optional<Tensor> constant = {};
    // Otherwise it is in this slot of a run's own memory, which others use before and after it.
    u32 slot = 0;

    std::size_t bytes() const { return count * storage.size(); }
  };
  struct Output {
    std::string name;
    u32 buffer;
    DType dtype;
    Dims dims;
  };

  std::vector<Buffer> buffers;
  // In bytes.
  std::vector<std::size_t> slots;
  std::vector<u32> inputs;
  std::vector<Task> tasks;
  std::vector<Output> outputs;
  // An i32 that is not 0 if an index was out of range.
  std::optional<u32> index_flag;

  std::size_t largest_buffer_bytes() const;
  // Fills each output through `fetch`, which has finished when it returns. Throws DataError for a bad index.
  std::vector<NamedTensor> collect(const std::function<void(u32 buffer, const Tensor& into)>& fetch) const;
};

struct TensorAbilities {
  // Asked only of large products, and of windows over images.
  std::function<bool(const TensorNode&)> has_library_for = [](const TensorNode&) { return false; };
  bool wants_channels_last = false;
  bool takes_followers = false;
  // What libraries take and give for f32.
  DType precision = DType::f32;
};

TensorPlan plan_tensors(TensorGraph graph, const TensorAbilities& abilities);

}  // namespace graphynx
