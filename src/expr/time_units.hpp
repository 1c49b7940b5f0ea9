#pragma once

#include <optional>
#include <string_view>

#include "core/numbers.hpp"

namespace graphynx {

// One of the two is 0.
struct TimeUnit {
  i64 months;
  i64 micros;
};

// In any case, singular or plural.
std::optional<TimeUnit> time_unit_named(std::string_view name);
inline constexpr const char* time_unit_hint =
    "the units are year, quarter, month, week, day, hour, minute, second, millisecond and microsecond";

}  // namespace graphynx
