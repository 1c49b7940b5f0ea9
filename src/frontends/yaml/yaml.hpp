#pragma once

#include <filesystem>

#include "graph/options/item.hpp"

namespace graphynx::pipeline {

// Every scalar stays text, `null` and `007` too. Throws PipelineError for bad syntax or a duplicate key.
Item read_yaml(const std::filesystem::path& file);
Item parse_yaml(const std::string& source, const std::string& name);

// Text that `parse_yaml` turns into the same item.
std::string yaml_text(const Item& root);

}  // namespace graphynx::pipeline
