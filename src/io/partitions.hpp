#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

// Folders named `key=value`, as Hive and the programs after it write them.
namespace graphynx {

using Partition = std::pair<std::string, std::optional<std::string>>;

std::string percent_decoded(std::string_view text);

std::optional<Partition> parse_partition_folder(std::string_view name);
// Those that a path names, after so many of its parts.
std::vector<Partition> partitions_in(const std::filesystem::path& folder, std::ptrdiff_t skipped_parts = 0);
std::string partition_folder(std::string_view key, std::optional<std::string_view> value);

}  // namespace graphynx
