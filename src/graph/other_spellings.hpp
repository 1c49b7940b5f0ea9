#pragma once

#include <string>
#include <vector>

// One dirty cell makes a column text, so a vocabulary may hold numbers, bools and dates as the training file spelt
// them. Another file, or a typed column of a request, spells the same values in other ways.
namespace graphynx {

// For `1` those are `1.0` and `1.00`. A code such as `007` has none, and nor has `1.10`, which may be a version.
std::vector<std::string> other_spellings(const std::string& word);

}  // namespace graphynx
