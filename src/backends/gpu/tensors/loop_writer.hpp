#pragma once

#include "models/tensor_plans/tensor_plan.hpp"

namespace graphynx::gpu {

// Writes the body of a loop's kernel, in any language. Sizes, strides and constants are parameter words, so the text
// depends only on the form of the loop. A kernel has `group`, `me` and `gx_barrier()`, and a reduction also `partial`,
// which is shared memory with a total for each thread.
class LoopWriter {
 public:
  LoopWriter(const Loop& loop, const TensorPlan& plan);
  virtual ~LoopWriter() = default;

  std::string body();
  // Once the body is written.
  const std::vector<u32>& words() const { return words_; }
  u64 groups() const;

 protected:
  virtual std::string word(std::size_t index) const = 0;
  // Of a u32 if the kind is none.
  virtual std::string declare(Kind kind, std::string_view name, std::string_view value) const = 0;
  virtual std::string choose(std::string_view condition, std::string_view yes, std::string_view no) const = 0;
  virtual std::string quotient(std::string_view of, u32 by) = 0;
  virtual std::string from_words(Kind kind, u64 value) = 0;
  virtual std::string as_index(std::string_view integer) const = 0;
  virtual std::string call(u32 primitive, const std::vector<std::string>& arguments) = 0;
  // The buffers are `in0`, `in1`, ... and `out`.
  virtual std::string read(const DType& storage, Kind kind, std::string_view element) const = 0;
  virtual std::string as_stored(const DType& storage, Kind kind, std::string_view value) const = 0;

  std::string parameter(i64 value);

  const Loop& loop_;
  const TensorPlan& plan_;

 private:
  std::string locate(std::string_view index, std::size_t first, std::size_t end);
  std::string place_of(const Strided& at);
  std::string load(Value at);
  std::string values();
  std::string store(std::string_view value);

  // The threads that share one result.
  u32 lanes_ = 1;
  std::vector<u32> words_;
};

// The groups of library/product.h, and its parameter words.
u64 groups_for(const Product& product);
std::vector<u32> words_of(const Product& product);

}  // namespace graphynx::gpu
