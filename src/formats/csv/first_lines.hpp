#pragma once

#include "formats/csv/file_head.hpp"

namespace graphynx::csv {

inline constexpr std::size_t least_head_bytes = std::size_t{32} << 10;

// What a dialect is guessed from: enough for long descriptions above a table, and for some rows of a wide one.
std::string_view first_lines(FileHead& head, const ReadOptions& options);

}  // namespace graphynx::csv
