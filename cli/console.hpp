#pragma once

#include <cstdint>
#include <cstdio>
#include <string>
#include <string_view>

namespace graphynx::cli {

// The values are ANSI's.
enum class Style : std::uint8_t { bold = 1, dim = 2, red = 31, green = 32, yellow = 33, cyan = 36 };

// Standard output or standard error, and what it can show.
class Console {
 public:
  explicit Console(std::FILE* stream);

  // Whether a person is watching, on a terminal that can redraw a line.
  bool is_terminal() const { return is_terminal_; }
  std::size_t columns() const;
  // The text itself, unless colour is wanted.
  std::string paint(Style style, std::string_view text) const;
  // Writes and flushes. False if that failed.
  bool write(std::string_view text) const;

 private:
  std::FILE* stream_;
  bool is_terminal_;
  bool has_colour_;
};

}  // namespace graphynx::cli
