#pragma once

#include <graphynx/pipeline.hpp>
#include <graphynx/run.hpp>
#include <span>

#include "console.hpp"

namespace graphynx::cli {

// What a person wants to know after a run. `seconds` has the wall time of each repeat.
std::string summarize(const Report& report, std::span<const double> seconds, const Console& console);
std::string summarize(const FittedFolder& fitted, const std::filesystem::path& folder);

}  // namespace graphynx::cli
