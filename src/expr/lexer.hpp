#pragma once

#include <string>
#include <vector>

#include "base/numbers.hpp"

namespace graphynx {

struct Token {
  enum class Type : u8 { word, quoted_name, number, string, symbol, end };

  Type type;
  // Without its quotes, if it had any.
  std::string text;
  std::size_t position;
};

// The last token is `end`.
std::vector<Token> tokenize(std::string_view source);

// Throws a PipelineError that shows the source and points at `position`.
[[noreturn]] void syntax_error(std::string_view source, std::size_t position, std::string_view problem,
                               const std::string& hint = {});

}  // namespace graphynx
