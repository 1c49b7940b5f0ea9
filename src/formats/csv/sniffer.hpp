#pragma once

#include "graph/source.hpp"

namespace graphynx::csv {

// Finds the files' dialect, header and likely types from their first rows.
Source sniff(Source source);

}  // namespace graphynx::csv
