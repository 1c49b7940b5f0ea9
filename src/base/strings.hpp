#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace graphynx {

// ASCII only: for keywords and names of types.
std::string to_lower(std::string_view text);
std::string join(const std::vector<std::string>& parts, std::string_view separator);
std::string_view strip_blanks(std::string_view text);

}  // namespace graphynx
