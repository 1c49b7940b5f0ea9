#pragma once

#include "frontends/yaml/steps.hpp"

namespace graphynx::pipeline {

// A kind starts a flow or extends one.
struct StepKind {
  std::string name;
  Flow (*start)(const Item&, const StepContext&) = nullptr;
  Flow (*extend)(const Flow&, const Item&, const StepContext&) = nullptr;
  // The keys of its map of options, if it has one. `device` may stand there too.
  std::vector<std::string> options = {};
};

const std::vector<StepKind>& step_kinds();

// A step takes its path alone, or among options.
inline const Item& path_item(const Item& step) { return step.or_at("path"); }

}  // namespace graphynx::pipeline
