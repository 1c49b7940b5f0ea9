#pragma once

#include <cstdint>

namespace graphynx::detail {

/// How elements are read and where results go. skeleton.h and arrays.wgsl have the same numbers.
enum class Pattern : std::uint8_t { map, gather, scatter, reduce, scan, exclusive_scan };

constexpr bool is_fold(Pattern pattern) { return pattern >= Pattern::reduce; }
constexpr bool has_indices(Pattern pattern) { return pattern == Pattern::gather || pattern == Pattern::scatter; }

}  // namespace graphynx::detail
