#pragma once

#include <filesystem>
#include <graphynx/run.hpp>
#include <vector>

namespace graphynx::cli {

// Writes JSON, creating the folder. `seconds` has the wall time of each repeat, and `report` is of the last.
void write_report(const std::filesystem::path& path, const Report& report, const std::vector<double>& seconds,
                  bool sync);

}  // namespace graphynx::cli
