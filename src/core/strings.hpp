#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace graphynx {

// ASCII only: for keywords and names of types.
std::string to_lower(std::string_view text);
std::string join(const std::vector<std::string>& parts, std::string_view separator);
std::string_view strip_blanks(std::string_view text);

bool is_utf8(std::string_view text);
// `\xNN`
std::string escape_byte(char byte);
// Escapes each byte that is not UTF-8.
std::string repair_utf8(std::string_view text);

}  // namespace graphynx
