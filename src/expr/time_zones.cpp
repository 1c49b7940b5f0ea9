#include "expr/time_zones.hpp"

#include <algorithm>
#include <filesystem>
#include <graphynx/error.hpp>
#include <map>
#include <mutex>

#include "base/errors.hpp"
#include "base/library_search.hpp"
#include "base/strings.hpp"
#include "expr/host_primitives.hpp"
#include "expr/zones/module.hpp"

namespace graphynx {
namespace {

// A package brings its own, so that results do not depend on the system's version, or on its having one.
std::filesystem::path zone_folder() {
  std::error_code ignored;
  for (const std::filesystem::path& prefix : {dependency_prefix(), std::filesystem::path("/usr")}) {
    if (std::filesystem::exists(prefix / "share/zoneinfo/UTC", ignored))
      return std::filesystem::absolute(prefix / "share/zoneinfo");
  }
  throw PipelineError("the database of time zones is not in " + (dependency_prefix() / "share/zoneinfo").string(),
                      "install graphynx again, or install tzdata");
}

void add_zone_names(const std::filesystem::path& folder, const std::string& area, std::vector<std::string>& names) {
  for (const std::filesystem::path& entry : folder_entries(folder)) {
    const std::string name = entry.filename();
    // Only zones and their areas start with a capital.
    if (name[0] < 'A' || name[0] > 'Z') continue;
    if (std::error_code ignored; std::filesystem::is_directory(entry, ignored)) {
      add_zone_names(entry, area + name + "/", names);
    } else {
      names.push_back(area + name);
    }
  }
}

std::filesystem::path zone_file(const std::string& name) {
  static const std::filesystem::path folder = zone_folder();
  static const std::vector<std::string> names = [] {
    std::vector<std::string> all;
    add_zone_names(folder, "", all);
    return all;
  }();
  const auto found = std::ranges::find(names, to_lower(name), [](const std::string& known) { return to_lower(known); });
  if (found != names.end()) return folder / *found;
  const std::string hint = suggest(name, names, "zones");
  throw PipelineError("there is no time zone " + quote(name),
                      hint.ends_with('?') ? hint : "use a name such as 'America/New_York' or 'UTC'");
}

std::string list_changes(const std::filesystem::path& file, bool is_to_utc) {
  static const auto read_periods = module_entry<zones::ReadPeriods>("zones", "time zones");
  const std::vector<zones::Period> periods = read_periods(
      file, (GX_FIRST_DAY - 1) * (GX_MICROS_PER_DAY / GX_MICROS_PER_SECOND), GX_END_OF_ZONES / GX_MICROS_PER_SECOND);
  if (periods.empty())
    throw PipelineError("the time zone in " + file.string() + " cannot be read", "install graphynx again");
  std::string words;
  for (const zones::Period& period : periods) {
    const i64 offset = period.offset * GX_MICROS_PER_SECOND;
    const i64 change[] = {period.start * GX_MICROS_PER_SECOND + (is_to_utc ? offset : 0), is_to_utc ? -offset : offset};
    words.append(reinterpret_cast<const char*>(change), sizeof change);
  }
  return words;
}

}  // namespace

const std::string& zone_changes(const std::string& name, bool is_to_utc) {
  static std::mutex mutex;
  static std::map<std::pair<std::string, bool>, std::string> known;
  const std::scoped_lock lock(mutex);
  std::string& changes = known[{name, is_to_utc}];
  if (changes.empty()) changes = list_changes(zone_file(name), is_to_utc);
  return changes;
}

}  // namespace graphynx
