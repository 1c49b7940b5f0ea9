#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>

// Folders named `key=value`, as Hive and the programs after it write them.
namespace graphynx {

using Partition = std::pair<std::string, std::optional<std::string>>;

std::optional<Partition> parse_partition_folder(std::string_view name);
std::string partition_folder(std::string_view key, std::optional<std::string_view> value);

}  // namespace graphynx
