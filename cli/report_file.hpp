#pragma once

#include <filesystem>
#include <graphynx/run.hpp>
#include <vector>

namespace graphynx::cli {

// Writes JSON, creating the folder. `seconds` has the wall time of each repeat, and `report` is of the last.
void write_report(const std::filesystem::path& path, const Report& report, const std::vector<double>& seconds);

// Creates the folder. `hint` is for the error.
void write_text_file(const std::filesystem::path& path, const std::string& text, const std::string& hint = {});

}  // namespace graphynx::cli
