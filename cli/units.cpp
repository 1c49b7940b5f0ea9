#include "units.hpp"

#include <fmt/format.h>

#include <array>
#include <cctype>
#include <charconv>
#include <cmath>

namespace graphynx::cli {

std::optional<std::size_t> parse_size(std::string_view text) {
  double size = 0;
  const auto [stop, failure] = std::from_chars(text.data(), text.data() + text.size(), size);
  if (failure != std::errc{}) return std::nullopt;

  std::string unit;
  for (const char c : text.substr(static_cast<std::size_t>(stop - text.data()))) {
    if (c != ' ') unit += static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  }
  if (unit.ends_with('b')) unit.pop_back();
  if (!unit.empty()) {
    const std::size_t prefix = std::string_view("kmgt").find(unit.front());
    const bool binary = unit.substr(1) == "i";
    if (prefix == std::string_view::npos || (unit.size() > 1 && !binary)) return std::nullopt;
    size *= std::pow(binary ? 1024.0 : 1000.0, prefix + 1);
  }
  if (std::isnan(size) || size < 1 || size >= 0x1p63) return std::nullopt;
  return static_cast<std::size_t>(std::llround(size));
}

std::string format_count(std::uint64_t count) { return fmt::format("{}", fmt::group_digits(count)); }

std::string format_bytes(double bytes) {
  constexpr std::array units{"B", "kB", "MB", "GB", "TB", "PB"};
  std::size_t unit = 0;
  for (; bytes >= 999.5 && unit + 1 < units.size(); ++unit) bytes /= 1000;
  return fmt::format("{:.3g} {}", bytes, units.at(unit));
}

std::string format_duration(double seconds) {
  if (seconds < 0.9995) return fmt::format("{:.3g} ms", seconds * 1000);
  if (seconds < 60) return fmt::format("{:.3g} s", seconds);
  const auto whole = std::llround(seconds);
  return fmt::format("{} min {:02} s", whole / 60, whole % 60);
}

}  // namespace graphynx::cli
