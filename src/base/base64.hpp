#pragma once

#include <optional>
#include <string>
#include <string_view>

// The standard alphabet of RFC 4648, with padding.
namespace graphynx {

std::string to_base64(std::string_view bytes);
// Empty if the text has any other character.
std::optional<std::string> from_base64(std::string_view text);

}  // namespace graphynx
