#pragma once

#include <bit>
#include <vector>

#include "base/numbers.hpp"

namespace graphynx {

// A set of numbers below a limit, which ignores all others. It finds the k-th in a few steps if that is near the one
// that it found last. Each level of its bits has one for each word of the level below that is not 0.
class RankSet {
 public:
  explicit RankSet(std::size_t limit) : limit_(static_cast<u32>(limit)) {
    for (std::size_t words = limit / 64 + 1; levels_.emplace_back(words).size() > 1;) words = (words + 63) / 64;
    // The limit is always there, so that each search upwards ends.
    set(limit_);
  }

  std::size_t size() const { return size_; }

  void insert(u32 rank) {
    if (rank >= limit_) return;
    set(rank);
    ++size_;
    below_cursor_ += static_cast<std::size_t>(rank < cursor_);
  }

  void erase(u32 rank) {
    if (rank >= limit_) return;
    --size_;
    below_cursor_ -= static_cast<std::size_t>(rank < cursor_);
    u64 is_gone = 1;
    for (std::vector<u64>& level : levels_) {
      is_gone = static_cast<u64>((level[rank / 64] &= ~(is_gone << rank % 64)) == 0);
      rank /= 64;
    }
  }

  // The member that has `k` others below it.
  u32 select(std::size_t k) {
    for (; below_cursor_ > k; --below_cursor_) cursor_ = previous(cursor_);
    for (cursor_ = next(cursor_); below_cursor_ < k; ++below_cursor_) cursor_ = next(cursor_ + 1);
    return cursor_;
  }

  // The least member from `rank` on.
  u32 next(u32 rank) const {
    std::size_t level = 0;
    for (; levels_[level][rank / 64] >> rank % 64 == 0; ++level) rank = rank / 64 + 1;
    rank += std::countr_zero(levels_[level][rank / 64] >> rank % 64);
    while (level-- > 0) rank = 64 * rank + std::countr_zero(levels_[level][rank]);
    return rank;
  }

 private:
  void set(u32 rank) {
    for (std::vector<u64>& level : levels_) {
      level[rank / 64] |= u64{1} << rank % 64;
      rank /= 64;
    }
  }

  // The greatest member below `rank`. There is one.
  u32 previous(u32 rank) const {
    std::size_t level = 0;
    const auto bits_below = [&] { return levels_[level][rank / 64] & ((u64{1} << rank % 64) - 1); };
    for (; bits_below() == 0; ++level) rank /= 64;
    rank = rank / 64 * 64 + 63 - std::countl_zero(bits_below());
    while (level-- > 0) rank = 64 * rank + 63 - std::countl_zero(levels_[level][rank]);
    return rank;
  }

  u32 limit_;
  std::vector<std::vector<u64>> levels_;
  std::size_t size_ = 0;
  // It need not be a member.
  u32 cursor_ = 0;
  std::size_t below_cursor_ = 0;
};

}  // namespace graphynx
