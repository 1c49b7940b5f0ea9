#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <utility>

namespace graphynx {

// A run's memory limit, which all its steps share. Steps hold what they keep, and size their work by what is left. A
// quarter is never handed out: it is for batches in flight.
class MemoryBudget {
 public:
  explicit MemoryBudget(std::size_t limit) : usable_(limit / 4 * 3) {}

  // What an operator may work in, beside all that is held. It is never so little that work would crawl.
  std::size_t available() const { return std::max(usable_ - std::min<std::size_t>(usable_, held_), usable_ / 8); }

 private:
  friend class Reservation;

  std::size_t usable_;
  std::atomic<std::size_t> held_ = 0;
};

// Bytes of a budget that are held until this goes. Threads may share one.
class Reservation {
 public:
  // With no budget, everything fits.
  explicit Reservation(MemoryBudget* budget) : budget_(budget) {}
  Reservation(const Reservation&) = delete;
  Reservation& operator=(const Reservation&) = delete;
  ~Reservation() { release(bytes_); }

  std::size_t bytes() const { return bytes_; }

  // For what could as well go to disk. It fails once half of the budget is held, so that there is room to work on it.
  bool try_hold(std::size_t bytes) {
    if (budget_ != nullptr && bytes != 0 && budget_->held_ + bytes > budget_->usable_ / 2) return false;
    hold(bytes);
    return true;
  }

  void hold(std::size_t bytes) {
    bytes_ += bytes;
    if (budget_ != nullptr) budget_->held_ += bytes;
  }

  void release(std::size_t bytes) {
    bytes_ -= bytes;
    if (budget_ != nullptr) budget_->held_ -= bytes;
  }

 private:
  MemoryBudget* budget_;
  std::atomic<std::size_t> bytes_ = 0;
};

}  // namespace graphynx
