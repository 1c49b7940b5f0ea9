#include "io/partitions.hpp"

#include <fmt/format.h>

#include <charconv>

namespace graphynx {
namespace {

constexpr std::string_view null_value = "__HIVE_DEFAULT_PARTITION__";

// A name that starts with a dot would be hidden from those who read the folder.
std::string escaped(std::string_view text) {
  std::string safe;
  for (const char c : text) {
    const bool is_unsafe = static_cast<unsigned char>(c) < ' ' ||
                           std::string_view("\"#%'*/:=?\\{[]^<>|\x7F").find(c) != std::string_view::npos ||
                           (c == '.' && safe.empty());
    safe += is_unsafe ? fmt::format("%{:02X}", c) : std::string(1, c);
  }
  return safe;
}

}  // namespace

std::string percent_decoded(std::string_view text) {
  std::string plain;
  for (std::size_t at = 0; at < text.size(); ++at) {
    unsigned char byte = 0;
    const bool is_escape = text[at] == '%' && at + 2 < text.size() &&
                           std::from_chars(&text[at + 1], &text[at + 1] + 2, byte, 16).ptr == &text[at + 1] + 2;
    plain += is_escape ? static_cast<char>(byte) : text[at];
    at += is_escape ? 2 : 0;
  }
  return plain;
}

std::optional<Partition> parse_partition_folder(std::string_view name) {
  const std::size_t equals = name.find('=');
  if (equals == 0 || equals == std::string_view::npos) return {};
  const std::string_view value = name.substr(equals + 1);
  return std::pair(percent_decoded(name.substr(0, equals)),
                   value == null_value ? std::nullopt : std::optional(percent_decoded(value)));
}

std::vector<Partition> partitions_in(const std::filesystem::path& folder, std::ptrdiff_t skipped_parts) {
  std::vector<Partition> partitions;
  for (const std::filesystem::path& part : folder) {
    if (skipped_parts-- > 0) continue;
    if (std::optional<Partition> partition = parse_partition_folder(part.native()))
      partitions.push_back(*std::move(partition));
  }
  return partitions;
}

std::string partition_folder(std::string_view key, std::optional<std::string_view> value) {
  // Text that spells null's name must not be taken for it.
  const std::string spelt = !value
                                ? std::string(null_value)
                                : (*value == null_value ? "%5F" + std::string(null_value.substr(1)) : escaped(*value));
  return escaped(key) + "=" + spelt;
}

}  // namespace graphynx
