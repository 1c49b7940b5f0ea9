#pragma once

#include <deque>
#include <mutex>
#include <span>
#include <vector>

#include "columns/vector.hpp"
#include "io/file.hpp"

namespace graphynx {

// Chunks in temporary files, which go when this does. Threads may write and read at once.
class SpillFiles {
 public:
  // Where a chunk is. Its rows are in fragments, each of which can be read alone.
  struct Place {
    const File* file = nullptr;
    // Of each fragment, and then of their end.
    std::vector<u64> offsets;
  };

  // `starts` has the first row of each fragment, and then the count of all rows.
  Place write(const Chunk& rows, std::span<const u32> starts);
  // `shape` has the columns that were written.
  static Chunk read(const Place& place, std::size_t fragment, const Chunk& shape, std::size_t rows);
  // Some rows of one column.
  static Vector read(const Place& place, std::size_t fragment, const Chunk& shape, std::size_t rows, std::size_t column,
                     std::size_t first, std::size_t count);

 private:
  struct Open {
    File file;
    u64 size = 0;
  };

  std::mutex mutex_;
  // The system lets only one thread write to a file at a time, so each writer borrows one.
  std::deque<Open> files_;
  std::vector<Open*> idle_;
};

}  // namespace graphynx
