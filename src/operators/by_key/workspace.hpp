#pragma once

#include <algorithm>

#include "base/threads.hpp"
#include "operators/by_key/row_sequence.hpp"
#include "operators/resources.hpp"

namespace graphynx {

// The threads that a piece of work may use, and the memory that each may work in.
struct Workspace : Resources {
  // Half of what is available is left for the rows that the work goes on to store.
  explicit Workspace(const Resources& resources)
      : Resources(resources), thread_bytes(std::max(memory->available() / 2 / threads, std::size_t{256} << 10)) {}

  // For work that runs beside that of the other threads.
  Workspace alone() const {
    Workspace one = *this;
    one.threads = 1;
    return one;
  }

  // Ranges that fit a cache and keep all threads busy. The work on them makes `made_row_bytes` for each row.
  std::vector<RowRange> runs_of(const RowSequence& rows, std::size_t made_row_bytes = 0,
                                std::size_t most_rows = 32 << 10) const {
    const std::size_t shared = std::clamp<std::size_t>(rows.rows() / (u64{4} * threads), most_rows / 4, most_rows);
    return rows.runs(std::clamp<std::size_t>(run_bytes() / (made_row_bytes + 8), 1, shared), run_bytes());
  }
  std::size_t run_bytes() const { return std::min(thread_bytes / 4, std::size_t{16} << 20); }

  // As `for_each_index`, but it notices a request to stop.
  void for_each(std::size_t count, const std::function<void(std::size_t)>& work) const {
    for_each_index(count, threads, [&](std::size_t index) {
      check_stop();
      work(index);
    });
  }

  std::size_t thread_bytes;
};

}  // namespace graphynx
