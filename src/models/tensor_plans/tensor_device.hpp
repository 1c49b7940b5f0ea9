#pragma once

#include <mutex>

#include "models/tensor_plans/tensor_plan.hpp"

namespace graphynx {

// What one of our devices offers to models that are not fused.
class TensorDevice {
 public:
  struct Appetite {
    // The largest tensor of one run should be about this size.
    std::size_t tile_bytes;
    // How many runs at a time are of use. 0 is one for each thread.
    unsigned runs;
  };
  // Of tensors that are on the device once the stream's earlier work is done.
  using UseInputs = std::function<void(std::span<void* const> addresses, void* stream)>;

  virtual ~TensorDevice() = default;

  virtual Appetite appetite() const = 0;
  virtual TensorAbilities abilities(const DType& /*precision*/) { return {}; }
  virtual Support can_run(const TensorPlan& plan) const = 0;
  virtual std::shared_ptr<const Execution> prepare(TensorPlan plan, unsigned threads) = 0;
  // Puts tensors in buffers of ours, for another runtime. False if the device has no addresses to give.
  virtual bool lend(std::span<const Tensor> /*inputs*/, const UseInputs& /*use*/) { return false; }
};

// Declines a custom op that has no code for the back end. The CPU's name is empty.
Support has_code_for_custom_ops(const TensorPlan& plan, const std::string& backend);

// Things that one thread uses at a time, and that are costly to make. One whose use fails is dropped.
template <class Item>
class Pool {
 public:
  template <class Make, class Use>
  auto with_one(const Make& make, const Use& use) {
    std::unique_ptr<Item> item;
    if (const std::scoped_lock lock(mutex_); !idle_.empty()) {
      item = std::move(idle_.back());
      idle_.pop_back();
    }
    if (!item) item = make();
    auto result = use(*item);
    const std::scoped_lock lock(mutex_);
    idle_.push_back(std::move(item));
    return result;
  }

 private:
  std::mutex mutex_;
  std::vector<std::unique_ptr<Item>> idle_;
};

}  // namespace graphynx
