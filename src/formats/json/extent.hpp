#pragma once

#include <optional>
#include <string_view>

// Finds where values end, by brackets and quotes alone.
namespace graphynx::json {

std::string_view after_space(std::string_view text);

// Of the value that the text starts with. Empty if it may go on past the text. With a `depth`, the text starts inside
// so many brackets, and the value ends when they close.
std::optional<std::size_t> size_of_value(std::string_view text, std::size_t depth = 0);

}  // namespace graphynx::json
