#pragma once

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <functional>
#include <string>
#include <vector>

struct Contender {
  std::string name;
  std::function<void()> launch;
};

// Prints for each its name and the median seconds of one launch. They take turns, so that all meet the same noise. With
// `is_host_only`, the wait for the device is left out.
inline void take_turns(const std::vector<Contender>& all, int launches, const std::function<void()>& finish,
                       bool is_host_only = false) {
  constexpr int rounds = 9;
  std::vector<std::vector<double>> times(all.size());
  for (int round = -1; round < rounds; ++round) {
    for (std::size_t i = 0; i < all.size(); ++i) {
      finish();
      const auto start = std::chrono::steady_clock::now();
      for (int launch = 0; launch < launches; ++launch) all[i].launch();
      if (!is_host_only) finish();
      const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
      if (round >= 0) times[i].push_back(taken.count() / launches);
    }
  }
  finish();
  for (std::size_t i = 0; i < all.size(); ++i) {
    std::sort(times[i].begin(), times[i].end());
    std::printf("%s %.4e\n", all[i].name.c_str(), times[i][rounds / 2]);
  }
}

// Small whole numbers around 0, so that a running sum stays exact in any order.
inline std::vector<float> test_values(std::size_t count, unsigned seed) {
  std::vector<float> values(count);
  for (float& value : values) {
    seed = seed * 1664525 + 1013904223;
    value = static_cast<float>((seed >> 8) % 17) - 8;
  }
  return values;
}
