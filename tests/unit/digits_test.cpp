#include "base/digits.hpp"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <random>

#include "columns/value_text.hpp"

namespace graphynx {
namespace {

template <class T>
void expect_shortest(T value) {
  std::string expected = fmt::format("{}", value);
  if (expected.find_first_of(".en") == std::string::npos) expected += ".0";
  char text[max_formatted_size];
  ASSERT_EQ(std::string_view(text, format_float(value, text)), expected);
}

TEST(Digits, IntegersOfEveryLength) {
  char text[max_formatted_size];
  std::vector<u64> values{0, ~u64{0}, u64{1} << 63};
  for (u64 power = 1, places = 0; places < 20; power *= 10, ++places)
    values.insert(values.end(), {power - 1, power, power + 1, 0 - power, power / 7});
  for (const u64 value : values) {
    EXPECT_EQ(std::string_view(text, format_unsigned(value, text)), std::to_string(value));
    EXPECT_EQ(std::string_view(text, format_signed(static_cast<i64>(value), text)),
              std::to_string(static_cast<i64>(value)));
  }
}

TEST(Digits, FloatsAreAsShortAsFmtMakesThem) {
  std::mt19937_64 random(1);
  for (int exponent = -20; exponent < 60; ++exponent) {
    for (int i = 0; i < 2000; ++i) {
      // Few bits make ties, and few digits make zeros to drop.
      const f64 fraction = std::ldexp(static_cast<f64>(random() >> 11 >> (i % 54) << (i % 54)), -53);
      const f64 binary = std::ldexp(i % 2 == 0 ? 1 + fraction : -1 - fraction, exponent);
      const f64 decimal = static_cast<f64>(random() % 100'000) / std::pow(10.0, i % 10);
      for (const f64 value : {binary, decimal, std::nextafter(binary, 0.0), std::nextafter(decimal, 1e9)}) {
        ASSERT_NO_FATAL_FAILURE(expect_shortest(value));
        ASSERT_NO_FATAL_FAILURE(expect_shortest(static_cast<f32>(value)));
      }
    }
  }
  for (const f64 value : {0.0, -0.0, 1e-4, 1e15, 1e16, 1e300, 5e-324, HUGE_VAL}) expect_shortest(value);
}

}  // namespace
}  // namespace graphynx
