#pragma once

#include <graphynx/types.hpp>
#include <string>
#include <vector>

// One dirty cell makes a column text, so a vocabulary may hold numbers, bools and dates as the training file spelt
// them. Another file, or a typed column of a request, spells the same values in other ways.
namespace graphynx {

// The categories of an enum have one spelling each.
inline bool is_plain_text(const DType& type) { return type == DType::text && !type.is_enum(); }
// For `1` those are `1.0` and `1.00`. A code such as `007` has none, and nor has `1.10`, which may be a version.
std::vector<std::string> other_spellings(const std::string& word);

}  // namespace graphynx
