#pragma once

#include <optional>
#include <string_view>

namespace graphynx {

// A well-known kind of file that holds no table that we can read.
struct ForeignFormat {
  // Its first bytes, where `?` is any.
  std::string_view signature;
  // "a PNG image"
  std::string_view title;
  std::string_view hint;
  // A user may have reason to read it as lines.
  bool is_text = false;
};

// By a file's first 512 bytes.
std::optional<ForeignFormat> foreign_format_of(std::string_view head);

}  // namespace graphynx
