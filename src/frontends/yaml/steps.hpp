#pragma once

#include <filesystem>
#include <functional>
#include <graphynx/pipeline.hpp>

#include "graph/options/item.hpp"

namespace graphynx::pipeline {

// The file that a flow stands in, and the builder that gets its steps.
struct FlowContext {
  GraphBuilder& builder;
  std::filesystem::path folder;
  // The builder's name for the flow that an item refers to.
  std::function<std::string(const Item&)> flow_name;
  const PipelineOptions& options;
};

// Whether a key of a flow's entry is other than the step's kind.
inline bool is_beside_step(const Item& part) { return part.key == "device" || part.key == "frozen"; }

// Adds a list of steps to the builder, as the flow of that name.
void add_steps(const Item& flow, const std::string& name, const FlowContext& context);

}  // namespace graphynx::pipeline
