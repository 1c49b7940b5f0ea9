#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace graphynx::pipeline {

// yaml-cpp matches several patterns at each character, and so takes seconds over the base64 of a fit's frozen rows.
// A long run of such digits means nothing to YAML, so a short stand-in goes through the library in its place.
class LongWords {
 public:
  std::string shortened(std::string_view text);
  // Of any part of what `shortened` gave.
  std::string restored(std::string_view text) const;

 private:
  std::vector<std::string> words_;
};

}  // namespace graphynx::pipeline
