#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace graphynx::cli {

// "4096", "64KiB", "1.5 GB". KB is 1000 bytes and KiB 1024. Empty unless it comes to at least one byte.
std::optional<std::size_t> parse_size(std::string_view text);

// "336,776"
std::string format_count(std::uint64_t count);
// "31.1 MB"
std::string format_bytes(double bytes);
// "212 ms", "3.41 s", "2 min 05 s"
std::string format_duration(double seconds);

}  // namespace graphynx::cli
