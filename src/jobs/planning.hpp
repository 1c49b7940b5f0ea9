#pragma once

#include "plan/plan.hpp"

namespace graphynx {

// Chooses and opens the devices, too. `mark` sees the graph after it has been rewritten.
std::unique_ptr<const PhysicalPlan> plan_graph(TypedGraph graph, const RunOptions& options,
                                               const std::function<void(TypedGraph&)>& mark = {});

// A column that can be read in two ways would never misfit. Nor may a run that cannot start over risk a misfit.
bool must_scan(const TypedGraph& graph, bool can_restart);

// Notes for a run that has started over.
std::vector<std::string> changed_types(const TypedGraph& before, const TypedGraph& after);

}  // namespace graphynx
