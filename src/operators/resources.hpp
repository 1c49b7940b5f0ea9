#pragma once

#include <atomic>
#include <stop_token>

#include "operators/sort/row_order.hpp"

namespace graphynx {

// Rows that the thread which takes them has yet to put together. Empty after the last.
using PendingRows = std::function<Table()>;

// Rows that only wait their turn are as well kept by the system's cache of files, so no more than this stays in memory.
inline constexpr std::size_t most_waiting_bytes = std::size_t{128} << 20;

// What an operator may use.
struct Resources {
  std::size_t memory_bytes;
  unsigned threads;
  // Takes the count of the bytes that go to disk.
  std::atomic<u64>* spilled;
  std::stop_token stop = {};
  // Of a table that it gives.
  std::size_t batch_bytes = std::size_t{512} << 10;
  KeySorter on_device = {};

  Resources share(std::size_t parts) const {
    Resources less = *this;
    less.memory_bytes /= parts;
    return less;
  }
  // Throws Cancelled.
  void check_stop() const;
};

std::string spill_note(const std::string& step, u64 bytes);

}  // namespace graphynx
