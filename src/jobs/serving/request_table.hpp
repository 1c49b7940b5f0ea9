#pragma once

#include "formats/decoding.hpp"
#include "graph/stored_table.hpp"
#include "jobs/serving/served_graph.hpp"

namespace graphynx::serving {

// The columns of `served.input`, found by name and converted as the read that the request replaces would convert them.
// Rows with a value that does not fit are added to `bad`.
Table request_table(const StoredTable& request, const std::string& name, const ServedGraph& served, BadPlaces& bad);

}  // namespace graphynx::serving
