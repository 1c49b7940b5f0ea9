#pragma once

#include "backends/gpu/driver.hpp"
#include "models/tensor_plans/tensor_plan.hpp"

namespace graphynx::gpu {

// A maker's own products and convolutions, on one queue.
class LibraryQueue {
 public:
  virtual ~LibraryQueue() = default;
  // Gives what adds the task to the queue. `buffers` is by the plan's numbers.
  virtual std::function<void()> prepare(const Task& task, const DType& storage,
                                        std::span<const Memory* const> buffers) = 0;
};

struct Libraries {
  // The first call loads the library.
  bool (*takes)(const TensorNode& node);
  std::unique_ptr<LibraryQueue> (*open)(Driver& driver, Queue& queue);
};

}  // namespace graphynx::gpu
