#pragma once

#include <optional>
#include <string_view>

#include "base/numbers.hpp"

namespace graphynx {

// A number literal as a fraction, so that `0.1 + 0.2` is 0.3. Whatever does not fit 128 bits comes back empty.
struct Exact {
  i128 numerator = 0;
  i128 denominator = 1;
  // Written without a point or an exponent, and never divided.
  bool is_integer = true;

  static std::optional<Exact> parse(std::string_view literal);
  // `op` is one of + - * /.
  static std::optional<Exact> combine(char op, const Exact& a, const Exact& b);

  // Correctly rounded.
  f64 to_f64() const;
  // Halves go away from zero.
  i128 rounded() const;
};

}  // namespace graphynx
