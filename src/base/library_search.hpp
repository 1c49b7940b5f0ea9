#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/shared_library.hpp"

// For finding drivers, compilers and caches. What cannot be read counts as absent.
namespace graphynx {

// Nothing if the variable is unset or empty.
std::optional<std::string> environment_variable(const char* name);

// The entries of a variable that lists them between colons.
std::vector<std::string> environment_list(const char* name);

// In order of name.
std::vector<std::filesystem::path> folder_entries(const std::filesystem::path& folder);

// What to give the loader, in order, for a library that the user may have in a toolkit, in a conda environment, or in
// one of those folders of a Python's packages. If there is a variable, and it names the file or its folder, nothing
// else is tried. A name that ends in `*` takes any version.
std::vector<std::string> library_candidates(const std::string& file_name, const char* variable,
                                            const std::vector<std::string>& package_folders,
                                            std::vector<std::filesystem::path> first_prefixes = {});

// Opens one of those. If it is there but cannot be loaded, and `reason` is still empty, that gets the loader's words.
std::optional<SharedLibrary> open_candidate(const std::string& candidate, std::string& reason);

}  // namespace graphynx
