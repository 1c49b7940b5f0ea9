#include <absl/time/time.h>

#include <optional>

#include "expr/zones/module.hpp"

namespace graphynx::zones {
namespace {

// The Gregorian calendar repeats every 400 years.
constexpr absl::Duration cycle = absl::Hours(146'097 * 24);

// Abseil lists the transitions of only one cycle past those in the file, though it knows the offsets of all time.
std::optional<absl::Time> next_possible_change(absl::TimeZone zone, absl::Time after) {
  for (const absl::Duration shift : {absl::ZeroDuration(), cycle}) {
    if (absl::TimeZone::CivilTransition next; zone.NextTransition(after - shift, &next))
      return zone.At(next.to).trans + shift;
  }
  return {};
}

std::vector<Period> read_periods(const std::string& absolute_path, std::int64_t first, std::int64_t end) {
  std::vector<Period> periods;
  absl::TimeZone zone;
  if (!absl::LoadTimeZone(absolute_path, &zone)) return periods;
  for (std::optional at = absl::FromUnixSeconds(first); at && *at < absl::FromUnixSeconds(end);
       at = next_possible_change(zone, *at)) {
    const int offset = zone.At(*at).offset;
    if (periods.empty() || periods.back().offset != offset) periods.push_back({absl::ToUnixSeconds(*at), offset});
  }
  return periods;
}

}  // namespace
}  // namespace graphynx::zones

extern "C" __attribute__((visibility("default"))) graphynx::zones::ReadPeriods graphynx_zones_module() {
  return graphynx::zones::read_periods;
}
