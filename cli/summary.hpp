#pragma once

#include <graphynx/run.hpp>
#include <span>

#include "console.hpp"

namespace graphynx::cli {

// What a person wants to know after a run. `seconds` has the wall time of each repeat.
std::string summarize(const Report& report, std::span<const double> seconds, const Console& console);

}  // namespace graphynx::cli
