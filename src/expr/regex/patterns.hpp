#pragma once

#include "base/numbers.hpp"
#include "expr/regex/module.hpp"

namespace graphynx::regex {

inline constexpr std::size_t most_groups = 9;
// What a primitive gives in place of text that would be too long.
inline constexpr std::string_view too_long = "\xFF";

// It lasts as long as the process. Throws PipelineError.
const Pattern& compiled(const std::string& source, const std::string& options);
// As a primitive takes it.
inline i64 pattern_handle(const Pattern& pattern) { return reinterpret_cast<i64>(&pattern); }

}  // namespace graphynx::regex
