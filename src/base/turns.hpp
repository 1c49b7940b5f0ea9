#pragma once

#include <atomic>
#include <condition_variable>
#include <limits>
#include <mutex>

#include "base/numbers.hpp"

namespace graphynx {

// Lets threads do something one after another, in the order of their numbers.
class Turns {
 public:
  // Returns once turn `number` or a later one has come; false if it never will.
  bool wait_for(u64 number);
  void pass();
  void abandon_after(u64 number);
  u64 current() const { return current_; }

 private:
  std::atomic<u64> current_ = 0;
  std::atomic<u64> last_ = std::numeric_limits<u64>::max();
  std::mutex mutex_;
  std::condition_variable changed_;
};

}  // namespace graphynx
