#include "formats/json/extent.hpp"

#include <algorithm>

namespace graphynx::json {

std::string_view after_space(std::string_view text) {
  const auto is_space = [](char byte) { return byte == ' ' || byte == '\n' || byte == '\r' || byte == '\t'; };
  return text.substr(std::ranges::find_if_not(text, is_space) - text.begin());
}

std::optional<std::size_t> size_of_value(std::string_view text, std::size_t depth) {
  if (depth == 0 && !text.starts_with('{') && !text.starts_with('[') && !text.starts_with('"')) {
    const std::size_t end = text.find_first_of(" \t\r\n,]{", 1);
    return end != std::string_view::npos ? std::optional(end) : std::nullopt;
  }
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '"') {
      for (++at; at < text.size() && text[at] != '"';) at += text[at] == '\\' ? 2 : 1;
      if (at >= text.size()) break;
    }
    // Square and curly brackets differ in one bit.
    depth += static_cast<std::size_t>((text[at] | 0x20) == '{') - static_cast<std::size_t>((text[at] | 0x20) == '}');
    if (depth == 0) return at + 1;
  }
  return {};
}

}  // namespace graphynx::json
