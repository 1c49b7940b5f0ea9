#pragma once

#include <atomic>
#include <functional>
#include <stop_token>

#include "columns/row_store.hpp"

namespace graphynx {

// As Device::sort.
using KeySorter = std::function<void(std::span<u64>)>;

// What an operator may use.
struct Resources {
  MemoryBudget* memory;
  unsigned threads;
  // Takes the count of the bytes that go to disk.
  std::atomic<u64>* spilled;
  std::stop_token stop = {};
  // A chunk that it gives should be about this large. A few such chunks for each thread need no room in the budget.
  std::size_t batch_bytes = std::size_t{512} << 10;
  // Set if the step is placed on a device.
  KeySorter on_device = {};

  SpillSettings spill_settings() const { return {memory, spilled}; }
  // For rows that only wait their turn. The system's cache of files keeps those nearly as well.
  SpillSettings waiting_settings() const { return {memory, spilled, std::max(memory->available() / 8, batch_bytes)}; }
  // Throws Cancelled.
  void check_stop() const;
};

std::string spill_note(const std::string& step, u64 bytes);

}  // namespace graphynx
