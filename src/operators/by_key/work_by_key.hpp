#pragma once

#include "operators/by_key/workspace.hpp"

namespace graphynx {

// Work that needs all rows of a key together, from one side or more, and gives a row for each row of the first side.
// The rows of each side come in the order of its input, and the results go back in that of the first.
struct KeyedWork {
  // The first so many columns of each side are the key.
  std::size_t keys;
  // The columns of the results, and about what a row of them takes.
  Chunk result_shape;
  std::size_t result_row_bytes;

  // On one thread, with all rows of some keys. They fit its cache, or at least its memory.
  std::function<Chunk(std::span<const Chunk> sides, const Workspace&)> on_some_keys;
  // With all rows of one key, however many, and without the key's columns.
  std::function<void(std::span<const RowSequence> sides, const Workspace&, const Emit&)> on_one_key;
};

void work_by_key(std::span<const RowSequence> sides, const KeyedWork& work, const Workspace& workspace,
                 const Emit& emit);

}  // namespace graphynx
