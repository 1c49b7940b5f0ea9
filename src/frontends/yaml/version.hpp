#pragma once

#include "graph/options/item.hpp"

namespace graphynx::pipeline {

// Of pipeline files and schema files.
inline constexpr std::string_view format_version = "1";

void check_version(const Item& root);
// Reads a YAML file, and checks its version.
Item read_versioned_file(const std::filesystem::path& path);

}  // namespace graphynx::pipeline
