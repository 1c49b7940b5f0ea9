#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "base/numbers.hpp"

namespace graphynx {

// A HyperLogLog sketch, which counts distinct hashes to within about 7%. The high bits of a hash matter most.
class DistinctEstimate {
 public:
  void add(u32 hash) {
    u8& rank = ranks_[hash >> 24];
    rank = std::max(rank, static_cast<u8>(std::countl_zero(hash << 8 | 1U << 15) + 1));
  }

  double count() const {
    constexpr double registers = 256;
    double sum = 0;
    for (const u8 rank : ranks_) sum += 1.0 / (1U << rank);
    const double estimate = 0.718 * registers * registers / sum;
    const auto empty = static_cast<double>(std::ranges::count(ranks_, 0));
    return estimate < 2.5 * registers && empty != 0 ? registers * std::log(registers / empty) : estimate;
  }

 private:
  std::array<u8, 256> ranks_{};
};

}  // namespace graphynx
