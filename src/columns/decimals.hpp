#pragma once

#include <graphynx/types.hpp>
#include <optional>
#include <string_view>

#include "base/numbers.hpp"

// A decimal is a whole number of its last unit: 1.50 of scale 2 is 150.
namespace graphynx {

inline constexpr unsigned max_decimal_digits = 18;

// Up to 10^18.
constexpr i64 power_of_ten(unsigned exponent) {
  i64 power = 1;
  for (; exponent != 0; --exponent) power *= 10;
  return power;
}

// Empty unless the type holds the number exactly. It may have an exponent.
std::optional<i64> parse_decimal(const DType& type, std::string_view text);
// With all the digits of its scale. Returns the end of the text.
char* format_decimal(i64 units, unsigned scale, char* out);

}  // namespace graphynx
