#include "formats/json/token_ends.hpp"

#include <utf8proc.h>

#include <algorithm>
#include <charconv>
#include <optional>
#include <string_view>

namespace graphynx::json {
namespace {

// Takes `\u` and four digits.
std::optional<u32> take_code_unit(const char*& at) {
  u32 unit = 0;
  if (at[0] != '\\' || at[1] != 'u' || std::from_chars(at + 2, at + 6, unit, 16).ptr != at + 6) return {};
  at += 6;
  return unit;
}

std::optional<u32> take_escape(const char*& at) {
  if (const std::size_t known = std::string_view("\"\\/bfnrt").find(at[1]); known != std::string_view::npos) {
    at += 2;
    return static_cast<u8>("\"\\/\b\f\n\r\t"[known]);
  }
  const std::optional<u32> high = take_code_unit(at);
  if (!high || (*high & 0xF800) != 0xD800) return high;
  const std::optional<u32> low = take_code_unit(at);
  if (*high >= 0xDC00 || !low || (*low & 0xFC00) != 0xDC00) return {};
  return 0x10000 + ((*high & 0x3FF) << 10 | (*low & 0x3FF));
}

const char* after_blanks(const char* at, const char* end) {
  while (at < end && (*at == ' ' || *at == '\n' || *at == '\r' || *at == '\t')) ++at;
  return at;
}

const char* end_of_container(const char* at, const char* end, int most_depth) {
  const bool is_object = *at == '{';
  const char closing = is_object ? '}' : ']';
  at = after_blanks(at + 1, end);
  if (*at == closing) return at + 1;
  while (most_depth > 0) {
    if (is_object) {
      at = *at == '"' ? end_of_escaped_text(at + 1, end, nullptr) : nullptr;
      if (at == nullptr) break;
      at = after_blanks(at, end);
      if (*at != ':') break;
      at = after_blanks(at + 1, end);
    }
    at = end_of_value(at, end, most_depth - 1);
    if (at == nullptr) break;
    at = after_blanks(at, end);
    if (*at != ',') return *at == closing ? at + 1 : nullptr;
    at = after_blanks(at + 1, end);
  }
  return nullptr;
}

}  // namespace

const char* end_of_escaped_text(const char* at, const char* end, char** out) {
  for (;;) {
    const char* const stop = end_of_plain_text(at, end);
    if (stop >= end) return nullptr;
    if (out != nullptr) *out = std::copy(at, stop, *out);
    at = stop;
    if (*at != '\\') return *at == '"' ? at + 1 : nullptr;
    const std::optional<u32> character = take_escape(at);
    if (!character || at >= end) return nullptr;
    if (out != nullptr) *out += utf8proc_encode_char(static_cast<i32>(*character), reinterpret_cast<u8*>(*out));
  }
}

const char* end_of_value(const char* at, const char* end, int most_depth) {
  if (at >= end) return nullptr;
  if (*at == '"') return end_of_escaped_text(at + 1, end, nullptr);
  if (*at == '[' || *at == '{') return end_of_container(at, end, most_depth);
  if (*at <= '9') return end_of_number(at, end);
  for (const std::string_view word : {"null", "true", "false"}) {
    if (std::string_view(at, word.size()) == word) return at + word.size();
  }
  return nullptr;
}

}  // namespace graphynx::json
