#pragma once

#include "operators/window/frames.hpp"

namespace graphynx {

// A window function that is ready for the blocks of one stretch. Threads may call it at once.
class BlockFunction {
 public:
  virtual ~BlockFunction() = default;

  // If so, it gives the number of the row whose value is the result, as an i64, or -1 for null.
  virtual bool gives_rows() const { return false; }
  // Throws DataError for a sum that does not fit.
  virtual void append(FrameBlock& block, VectorBuilder& results) const = 0;
};

// For any function but a quantile. The call and the rows outlive it.
std::unique_ptr<const BlockFunction> make_block_function(const WindowCall& call, const RowSequence& rows,
                                                         const Workspace& workspace);

}  // namespace graphynx
