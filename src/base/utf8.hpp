#pragma once

#include <string>
#include <string_view>

namespace graphynx {

bool is_ascii(std::string_view text);
bool is_utf8(std::string_view text);
// `\xNN`
std::string escape_byte(char byte);
// Escapes each byte that is not UTF-8.
std::string repair_utf8(std::string_view text);

}  // namespace graphynx
