#pragma once

#include <chrono>
#include <graphynx/run.hpp>

#include "console.hpp"

namespace graphynx::cli {

// One line of a terminal, redrawn a few times a second and wiped at the end. A short job never shows it.
class ProgressBar {
 public:
  explicit ProgressBar(const Console& console);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  // Rates are measured from here.
  void start_run() { start_ = Clock::now(); }
  void update(const Progress& progress);

 private:
  using Clock = std::chrono::steady_clock;

  Console console_;
  Clock::time_point start_;
  Clock::time_point next_draw_;
  bool drawn_ = false;
};

}  // namespace graphynx::cli
