#pragma once

#include <cstdint>
#include <string>

// Each function gives one field in protobuf's wire format. A message is its fields, concatenated.
namespace graphynx::test::protobuf {

inline std::string varint(std::uint64_t value) {
  std::string bytes;
  for (; value >= 0x80; value >>= 7) bytes += static_cast<char>(value | 0x80);
  return bytes + static_cast<char>(value);
}

inline std::string integer(std::uint64_t field, std::uint64_t value) { return varint(field << 3) + varint(value); }

inline std::string bytes(std::uint64_t field, const std::string& content) {
  return varint(field << 3 | 2) + varint(content.size()) + content;
}

}  // namespace graphynx::test::protobuf
