#pragma once

#include <mutex>

#include "device/program.hpp"

namespace graphynx {

// Takes each worker's groups as it finishes, and emits a stage's aggregates.
class GroupCollector {
 public:
  void add(std::size_t output, PartialGroups groups) {
    const std::scoped_lock lock(mutex_);
    parts_[output].push_back(std::move(groups));
  }

  void emit(const Program& program, unsigned threads, Results& results) {
    for (const auto& [output, layout] : program.groups) {
      results.emit(output, finish_groups(*program.stage, output, layout, std::move(parts_[output]), threads));
    }
  }

 private:
  std::mutex mutex_;
  std::map<std::size_t, std::vector<PartialGroups>> parts_;
};

}  // namespace graphynx
