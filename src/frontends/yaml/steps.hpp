#pragma once

#include <filesystem>
#include <functional>
#include <graphynx/pipeline.hpp>

#include "frontends/yaml/item.hpp"

namespace graphynx::pipeline {

// What a step needs to know of the file that it stands in.
struct StepContext {
  GraphBuilder* builder = nullptr;
  std::filesystem::path folder;
  // The builder's name for the flow that an item refers to.
  std::function<std::string(const Item&)> flow_name;
  const PipelineOptions* options = nullptr;
};

// `path`, as written in `item`, as a path from the working directory.
std::filesystem::path resolve_path(const std::filesystem::path& path, const Item& item,
                                   const std::filesystem::path& folder);

// Adds a list of steps to the builder, and returns the table after the last.
// Whether a key of a flow's entry is other than the step's kind.
inline bool is_beside_step(const Item& part) { return part.key == "device" || part.key == "frozen"; }

Flow add_steps(const Item& flow, const StepContext& context);

}  // namespace graphynx::pipeline
