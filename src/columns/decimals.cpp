#include "columns/decimals.hpp"

#include <algorithm>
#include <charconv>

namespace graphynx {
namespace {

bool take_sign(std::string_view& text) {
  const bool is_negative = text.starts_with('-');
  if (is_negative || text.starts_with('+')) text.remove_prefix(1);
  return is_negative;
}

std::optional<i64> take_exponent(std::string_view& text) {
  const std::size_t mark = text.find_first_of("eE");
  if (mark == std::string_view::npos) return 0;
  std::string_view digits = text.substr(mark + 1);
  text = text.substr(0, mark);
  const bool is_negative = take_sign(digits);
  u16 size = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), size);
  if (error != std::errc() || end != digits.data() + digits.size()) return {};
  return is_negative ? -i64{size} : i64{size};
}

}  // namespace

std::optional<i64> parse_decimal(const DType& type, std::string_view text) {
  const bool is_negative = take_sign(text);
  const std::optional<i64> exponent = take_exponent(text);
  const std::size_t point = std::min(text.find('.'), text.size());
  if (!exponent || text.empty() || text == ".") return {};
  // Counted in digits above the last unit.
  i64 place = static_cast<i64>(point) + *exponent + type.scale();
  i64 units = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (at == point) continue;
    const int digit = text[at] - '0';
    --place;
    if (digit == 0) continue;
    if (digit < 0 || digit > 9 || place < 0 || place >= i64{type.precision()}) return {};
    units += digit * power_of_ten(static_cast<unsigned>(place));
  }
  return is_negative ? -units : units;
}

char* format_decimal(i64 units, unsigned scale, char* out) {
  if (units < 0) *out++ = '-';
  char* const start = out;
  u64 rest = units < 0 ? 0 - static_cast<u64>(units) : static_cast<u64>(units);
  for (unsigned digits = 0; rest != 0 || digits <= scale; ++digits, rest /= 10) {
    if (digits == scale && scale != 0) *out++ = '.';
    *out++ = static_cast<char>('0' + rest % 10);
  }
  std::reverse(start, out);
  return out;
}

}  // namespace graphynx
