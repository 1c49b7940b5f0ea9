#pragma once

#include "graph/steps.hpp"

namespace graphynx::csv {

// Finds a read step's files, and their dialect, header and likely types from the first rows.
Source sniff(const ReadStep& step);

}  // namespace graphynx::csv
