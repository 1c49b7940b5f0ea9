#pragma once

#include "frontends/yaml/item.hpp"

namespace graphynx::pipeline {

// Of pipeline files and schema files.
inline constexpr std::string_view format_version = "1";

void check_version(const Item& root);

}  // namespace graphynx::pipeline
