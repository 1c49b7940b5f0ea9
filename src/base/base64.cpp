#include "base/base64.hpp"

#include <array>

#include "base/numbers.hpp"

namespace graphynx {
namespace {

constexpr std::string_view base64_digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
constexpr u8 no_base64_digit = 64;

constexpr auto base64_values = [] {
  std::array<u8, 256> values{};
  values.fill(no_base64_digit);
  for (u8 value = 0; value < no_base64_digit; ++value) values[static_cast<u8>(base64_digits[value])] = value;
  return values;
}();

}  // namespace

std::string to_base64(std::string_view bytes) {
  std::string text;
  u32 bits = 0;
  u32 count = 0;
  for (const char byte : bytes) {
    bits = bits << 8 | static_cast<u8>(byte);
    for (count += 8; count >= 6; count -= 6) text += base64_digits[bits >> (count - 6) & 63];
  }
  if (count != 0) text += base64_digits[bits << (6 - count) & 63];
  return text.append((4 - text.size() % 4) % 4, '=');
}

std::optional<std::string> from_base64(std::string_view text) {
  std::string bytes;
  u32 bits = 0;
  u32 count = 0;
  for (const char digit : text.substr(0, text.find_last_not_of('=') + 1)) {
    const u8 value = base64_values[static_cast<u8>(digit)];
    if (value == no_base64_digit) return {};
    bits = bits << 6 | value;
    count += 6;
    if (count < 8) continue;
    count -= 8;
    bytes += static_cast<char>(bits >> count);
  }
  return bytes;
}

}  // namespace graphynx
