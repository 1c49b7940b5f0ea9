#include "core/strings.hpp"

#include <utf8proc.h>

#include <bit>
#include <cstdint>
#include <cstring>

namespace graphynx {
namespace {

std::size_t valid_prefix(std::string_view text) {
  std::size_t at = 0;
  while (at < text.size()) {
    for (std::uint64_t words[4]; at + sizeof words <= text.size(); at += sizeof words) {
      std::memcpy(words, text.data() + at, sizeof words);
      if (((words[0] | words[1] | words[2] | words[3]) & 0x8080808080808080) != 0) break;
    }
    if (at == text.size()) break;
    std::uint64_t word = 0x80;
    if (at + sizeof word <= text.size()) std::memcpy(&word, text.data() + at, sizeof word);
    if (const std::uint64_t high_bits = word & 0x8080808080808080; (high_bits & 0x80) == 0) {
      at += high_bits == 0 ? sizeof word : static_cast<std::size_t>(std::countr_zero(high_bits) / 8);
      continue;
    }
    utf8proc_int32_t code = 0;
    const auto size = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data() + at),
                                       static_cast<utf8proc_ssize_t>(text.size() - at), &code);
    if (size <= 0) break;
    at += static_cast<std::size_t>(size);
  }
  return at;
}

}  // namespace

std::string to_lower(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return lower;
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  std::string joined;
  for (std::size_t i = 0; i < parts.size(); ++i) joined.append(i == 0 ? "" : separator).append(parts[i]);
  return joined;
}

std::string_view strip_blanks(std::string_view text) {
  const auto blank = [](char c) { return c == ' ' || c == '\t'; };
  while (!text.empty() && blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && blank(text.back())) text.remove_suffix(1);
  return text;
}

bool is_utf8(std::string_view text) { return valid_prefix(text) == text.size(); }

std::string escape_byte(char byte) {
  constexpr std::string_view digits = "0123456789abcdef";
  const auto value = static_cast<unsigned char>(byte);
  return {'\\', 'x', digits[value / 16], digits[value % 16]};
}

std::string repair_utf8(std::string_view text) {
  std::string repaired;
  for (;;) {
    const std::size_t valid = valid_prefix(text);
    repaired += text.substr(0, valid);
    if (valid == text.size()) return repaired;
    repaired += escape_byte(text[valid]);
    text.remove_prefix(valid + 1);
  }
}

}  // namespace graphynx
