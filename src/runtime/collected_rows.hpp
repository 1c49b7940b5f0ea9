#pragma once

#include "columns/row_store.hpp"

namespace graphynx {

// The rows of an `output` step, which stay in memory for the caller.
class CollectedRows {
 public:
  explicit CollectedRows(Chunk shape) : store_(std::move(shape), {}) {}

  // Any thread, in any order.
  void add(Position position, Chunk rows);
  ChunkedTable finish(unsigned threads) &&;

 private:
  RowStore store_;
};

}  // namespace graphynx
