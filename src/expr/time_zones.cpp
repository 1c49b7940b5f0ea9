#include "expr/time_zones.hpp"

#include <chrono>
#include <graphynx/error.hpp>
#include <map>
#include <mutex>

#include "core/errors.hpp"
#include "core/strings.hpp"
#include "expr/host_primitives.hpp"

namespace graphynx {
namespace {

namespace chrono = std::chrono;

const chrono::time_zone& zone_named(const std::string& name) {
  std::vector<std::string> names;
  try {
    for (const chrono::time_zone& zone : chrono::get_tzdb().zones) names.emplace_back(zone.name());
    for (const chrono::time_zone_link& link : chrono::get_tzdb().links) names.emplace_back(link.name());
  } catch (const std::runtime_error& error) {
    throw PipelineError(std::string("the database of time zones cannot be read: ") + error.what());
  }
  for (const std::string& known : names) {
    if (to_lower(known) == to_lower(name)) return *chrono::locate_zone(known);
  }
  const std::string hint = suggest(name, names, "zones");
  throw PipelineError("there is no time zone " + quote(name),
                      hint.ends_with('?') ? hint : "use a name such as 'America/New_York' or 'UTC'");
}

std::string list_changes(const chrono::time_zone& zone, bool is_to_utc) {
  std::string words;
  for (chrono::sys_seconds at{chrono::days(GX_FIRST_DAY - 1)};
       at.time_since_epoch() < chrono::seconds(GX_END_OF_ZONES / GX_MICROS_PER_SECOND);) {
    const chrono::sys_info period = zone.get_info(at);
    const i64 offset = period.offset.count() * GX_MICROS_PER_SECOND;
    const i64 change[] = {at.time_since_epoch().count() * GX_MICROS_PER_SECOND + (is_to_utc ? offset : 0),
                          is_to_utc ? -offset : offset};
    words.append(reinterpret_cast<const char*>(change), sizeof change);
    at = std::max(period.end, at + chrono::seconds(1));
  }
  return words;
}

}  // namespace

const std::string& zone_changes(const std::string& name, bool is_to_utc) {
  static std::mutex mutex;
  static std::map<std::pair<std::string, bool>, std::string> known;
  const std::scoped_lock lock(mutex);
  std::string& changes = known[{name, is_to_utc}];
  if (changes.empty()) changes = list_changes(zone_named(name), is_to_utc);
  return changes;
}

}  // namespace graphynx
