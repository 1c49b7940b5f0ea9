#pragma once

#include "graph/nodes.hpp"

namespace graphynx {

struct BoundGraph {
  TypedGraph graph;
  std::map<std::string, Schema, std::less<>> schemas;
};

// Checks and types a resolved script whose sources and models are loaded. Throws PipelineError naming the step, or
// SampleTooSmall if the sources should be settled before an error is believed.
BoundGraph bind_script(const Script& script);

}  // namespace graphynx
