#pragma once

#include "operators/window/frames.hpp"

namespace graphynx {

// A quantile that is ready for one stretch. Threads may call it at once.
class SlidingQuantile {
 public:
  // The call and the workspace outlive it.
  SlidingQuantile(const WindowCall& call, const RowSequence& rows, const Workspace& workspace);

  // For some whole blocks. Of text it gives the numbers of rows, as a BlockFunction does.
  void append(const StretchLayout& layout, RowRange rows, VectorBuilder& results) const;

 private:
  const WindowCall& call_;
  const Workspace& workspace_;
  // One column, which is not text.
  RowSequence values_;
};

}  // namespace graphynx
