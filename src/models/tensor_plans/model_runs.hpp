#pragma once

#include <condition_variable>
#include <list>

#include "graph/bound_model.hpp"
#include "models/tensor_plans/tensor_device.hpp"

namespace graphynx {

// For the shapes that the engine has tried.
Support support_for(const Engine& engine, const std::string& name, Device& device);

// A model on one device. It keeps what it has compiled for the last few shapes, and threads may share it.
class ModelRuns {
 public:
  ModelRuns(std::shared_ptr<const Engine> engine, std::string name, Device& device);

  std::vector<NamedTensor> run_named(std::span<const Tensor> inputs, unsigned threads, Traffic& traffic) {
    return execution_for(inputs, threads)->run(inputs, traffic);
  }
  // The outputs that the engine wants, in its order.
  std::vector<Tensor> run_whole(std::span<const Tensor> inputs, unsigned threads, Traffic& traffic);
  // The same for a model that keeps its rows apart, in tiles of a few rows. However many threads call it, the tiles use
  // no more than `threads` between them.
  std::vector<Tensor> run_in_tiles(const BoundModel& model, std::span<const Tensor> inputs, unsigned threads,
                                   Traffic& traffic);

 private:
  std::shared_ptr<const Execution> execution_for(std::span<const Tensor> inputs, unsigned threads);
  i64 tile_rows(const BoundModel& model);
  unsigned take_permits(unsigned wanted, unsigned all);
  void return_permits(unsigned count);

  std::shared_ptr<const Engine> engine_;
  std::string name_;
  TensorDevice& device_;

  std::mutex preparing_;
  std::optional<i64> tile_rows_;
  // The latest is first.
  std::list<std::pair<std::string, std::shared_ptr<const Execution>>> executions_;

  std::mutex counting_;
  std::condition_variable permit_returned_;
  unsigned permits_out_ = 0;
};

// That of the model on the device, made at its first use.
ModelRuns& runs_of(const BoundModel& model, const std::string& name, Device& device);

}  // namespace graphynx
