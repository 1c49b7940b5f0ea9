#pragma once

#include <stop_token>

#include "formats/csv/census.hpp"

namespace graphynx::csv {

// The source's columns, with the types and styles that their cells suggest.
std::vector<SourceColumn> infer_columns(const Census& census);

// The source with its types, styles and encodings guessed from every row.
Source settle_types(Source source, unsigned threads, const std::stop_token& stop);

// Whether a later row could change how that column is read.
bool may_change(const Source& source, const SourceColumn& column);

}  // namespace graphynx::csv
