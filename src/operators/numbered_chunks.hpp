#pragma once

#include <mutex>

#include "columns/vector.hpp"

namespace graphynx {

// For a sink that needs the numbers of its rows. Chunks get their numbers in order, which is next to no work, and then
// wait for any thread.
class NumberedChunks {
 public:
  void add(Chunk rows) {
    const std::scoped_lock lock(mutex_);
    const u64 first = std::exchange(seen_, seen_ + rows.rows);
    waiting_.emplace_back(first, std::move(rows));
  }

  // Calls `work(first, rows)` for chunks until none waits. Threads may call it at once.
  template <class Work>
  void drain(const Work& work) {
    for (std::unique_lock lock(mutex_); !waiting_.empty(); lock.lock()) {
      auto [first, rows] = std::move(waiting_.back());
      waiting_.pop_back();
      lock.unlock();
      work(first, std::move(rows));
    }
  }

 private:
  std::mutex mutex_;
  u64 seen_ = 0;
  std::vector<std::pair<u64, Chunk>> waiting_;
};

}  // namespace graphynx
