#pragma once

#include "frontends/yaml/loader.hpp"

namespace graphynx::pipeline {

// A pipeline as a fitted folder holds it: one file, whose paths lead into the folder or come from the caller.
struct FittedFile {
  struct Copy {
    // A file, a folder or a pattern.
    std::filesystem::path from;
    // Within the folder.
    std::filesystem::path to;
  };

  Item root;
  std::vector<Copy> copies;
  // The params that say where the input is, and that have no default.
  std::vector<std::string> inputs;
};

// `root` is the main file as it was written.
FittedFile fitted_file(const Loader& loader, const Item& root, const FitReport& fit);

// The param with which the item's text starts, if it does.
std::string leading_param(const Item& item);
// What comes before the first part that has a wildcard.
std::filesystem::path fixed_part(const std::filesystem::path& pattern);

}  // namespace graphynx::pipeline
