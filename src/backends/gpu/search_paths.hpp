#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

// For finding drivers, compilers and caches. What cannot be read counts as absent.
namespace graphynx::gpu {

// Nothing if the variable is unset or empty.
std::optional<std::string> environment_variable(const char* name);

// The entries of a variable that lists them between colons.
std::vector<std::string> environment_list(const char* name);

// In order of name.
std::vector<std::filesystem::path> folder_entries(const std::filesystem::path& folder);

}  // namespace graphynx::gpu
