#pragma once

#include "formats/csv/sample.hpp"

namespace graphynx::csv {

// The first row before the last that is labelled as a total, and has the sums of the run of rows above it, or at
// the top those of all the others. A `Total` that comes again in full rows is a category, as beside `Male` and
// `Female`. Null if there is none.
const SampledRecord* first_subtotal(std::span<const SampledRecord> rows, std::size_t fields);

}  // namespace graphynx::csv
