#pragma once

#include <stop_token>

#include "graph/source.hpp"

namespace graphynx::json {

// Finds the files' framing, and the columns and likely types of their first records.
Source sniff(Source source);
// The source with the columns and types of every record.
Source settle_types(Source source, unsigned threads, const std::stop_token& stop);

}  // namespace graphynx::json
