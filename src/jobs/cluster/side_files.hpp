#pragma once

#include "graph/steps.hpp"
#include "jobs/cluster/briefing.hpp"

// Helpers get copies of the files that every part needs.
namespace graphynx::cluster {

// Of a loaded script: fills in `copied`, and returns the files.
std::vector<std::filesystem::path> choose_copies(const Script& script, Briefing& briefing);
// Makes the paths of a helper's script lead to the copies, and otherwise to where the leader's do.
void relocate(Script& script, const Briefing& briefing, const std::filesystem::path& copies);

}  // namespace graphynx::cluster
