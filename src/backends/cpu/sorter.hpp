#pragma once

#include <mutex>

#include "device/stage.hpp"

namespace graphynx::cpu {

// Collects the rows of a sort from all workers, and sorts them in memory.
class Sorter {
 public:
  void add(u64 sequence, Table rows);
  // Equal rows keep their input order.
  Table finish(const Stage& stage, std::size_t output, unsigned threads);

 private:
  std::mutex mutex_;
  std::multimap<u64, Table> batches_;
};

}  // namespace graphynx::cpu
