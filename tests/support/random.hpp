#pragma once

#include <cstdint>
#include <vector>

namespace graphynx::test {

// SplitMix64. The standard distributions differ between libraries, and a seed must mean one input everywhere.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}

  std::uint64_t bits() {
    std::uint64_t mixed = state_ += 0x9E3779B97F4A7C15;
    mixed = (mixed ^ (mixed >> 30)) * 0xBF58476D1CE4E5B9;
    mixed = (mixed ^ (mixed >> 27)) * 0x94D049BB133111EB;
    return mixed ^ (mixed >> 31);
  }
  int between(int lowest, int highest) { return lowest + static_cast<int>(bits() % (highest - lowest + 1)); }
  bool one_in(int count) { return bits() % count == 0; }
  // From -1 to 1.
  double real() { return static_cast<double>(bits() >> 11) * 0x1p-52 - 1; }

  template <class T>
  T pick(const std::vector<T>& choices) {
    return choices[bits() % choices.size()];
  }

 private:
  std::uint64_t state_;
};

}  // namespace graphynx::test
