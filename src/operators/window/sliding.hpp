#pragma once

#include "graph/nodes.hpp"

namespace graphynx {

// An aggregate of the values in two queues, which are a frame's rows before and after those that it excludes.
class SlidingAggregate {
 public:
  virtual ~SlidingAggregate() = default;

  virtual void clear() = 0;
  virtual void push(std::size_t side, const Column& values, std::size_t row) = 0;
  // Drops the oldest.
  virtual void pop(std::size_t side) = 0;
  // Throws std::overflow_error for a sum that does not fit.
  virtual std::optional<Scalar> result() = 0;
};

std::unique_ptr<SlidingAggregate> make_sliding(const Window::Function& function);

}  // namespace graphynx
