#pragma once

#include "operators/window/block_functions.hpp"

namespace graphynx {

// For a count, a sum, a mean, a spread, an extreme, or the first or last value that is not null.
std::unique_ptr<const BlockFunction> make_fold(const WindowCall& call, const RowSequence& rows,
                                               const Workspace& workspace);

}  // namespace graphynx
