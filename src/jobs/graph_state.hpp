#pragma once

#include <stop_token>

#include "graph/binder.hpp"

namespace graphynx::detail {

// The script is kept so that the graph can be typed again, when a sample has misled.
struct GraphState {
  Script script;
  BoundGraph bound;
};

// Reads the schemas and models that the steps lack.
void load_script(Script& script, const std::stop_token& stop);
// Takes the script over, unless the samples cannot tell whether it is right.
std::optional<Graph> bind_unless_unsettled(Script& script);
// Both, and a scan if need be.
Graph build_script(Script script, const std::stop_token& stop);

// The same graph, with types that are guessed from every row of each file that can be read again.
std::shared_ptr<const GraphState> with_settled_types(Script script, unsigned threads, const std::stop_token& stop);

}  // namespace graphynx::detail
