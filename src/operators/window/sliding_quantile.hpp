#pragma once

#include "operators/window/frames.hpp"

namespace graphynx {

// For some whole blocks. Of text it gives the numbers of rows, as a BlockFunction does.
void append_quantiles(const WindowCall& call, const StretchLayout& layout, RowRange rows, const Workspace& workspace,
                      VectorBuilder& results);

}  // namespace graphynx
