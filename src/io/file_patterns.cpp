#include "io/file_patterns.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <functional>
#include <graphynx/error.hpp>
#include <set>

#include "io/file.hpp"
#include "io/file_system.hpp"
#include "io/partitions.hpp"

namespace graphynx {
namespace {

namespace fs = std::filesystem;

using NameTest = bool (*)(const std::string&);

bool is_note(const std::string& name) {
  return name.starts_with('.') || (name.starts_with('_') && name.find('=') == std::string::npos);
}

// What Hadoop, Spark, Arrow and Delta Lake keep beside a table. `_temporary` holds rows that were never committed.
bool is_bookkeeping(const std::string& name) {
  constexpr std::string_view known[] = {"_SUCCESS",   "_metadata",    "_common_metadata", "_temporary",
                                        "_delta_log", "_change_data", "_spark_metadata"};
  return name.starts_with('.') || name.starts_with("_started_") || name.starts_with("_committed_") ||
         std::ranges::count(known, name) != 0;
}

// Visits a folder and all those below it, each with its entries.
class FolderWalk {
 public:
  using Visit = std::function<void(const fs::path& folder, const std::vector<FolderEntry>& entries)>;

  FolderWalk(NameTest is_left_out, Visit visit) : is_left_out_(is_left_out), visit_(std::move(visit)) {}

  // Links wait until the real folders are done, so that a folder is found under its own name if it can be.
  void walk(const fs::path& start) {
    enter({start, {resolve_links(start.empty() ? "." : start)}, {}}, true);
    for (std::size_t next = 0; next < links_.size();) {
      Place place = std::move(links_[next++]);
      const fs::path real = resolve_links(place.path);
      if (std::ranges::any_of(place.route, [&](const fs::path& passed) { return is_within(passed, real); })) continue;
      place.route.push_back(real);
      enter(place, false);
    }
  }

 private:
  struct Place {
    fs::path path;
    // The real folder at each link on the way here, and last that of this place.
    std::vector<fs::path> route;
    // The names on the way that are `key=value`. Two links that differ in them lead to different rows.
    std::string partitions;
  };

  void enter(const Place& place, bool is_direct) {
    const fs::path& real = place.route.back();
    if (is_direct) {
      direct_.insert(real);
    } else if (direct_.contains(real) || !linked_.emplace(real, place.partitions).second) {
      return;
    }
    std::vector<FolderEntry> entries = file_system().list(place.path.empty() ? "." : place.path);
    std::erase_if(entries, [&](const FolderEntry& entry) { return is_left_out_(entry.path.filename()); });
    visit_(place.path, entries);
    for (const FolderEntry& entry : entries) {
      if (!entry.is_folder) continue;
      const std::string name = entry.path.filename();
      Place inner{place.path / name, place.route, place.partitions + (parse_partition_folder(name) ? name + "/" : "")};
      if (entry.is_link) {
        links_.push_back(std::move(inner));
      } else {
        inner.route.back() /= name;
        enter(inner, is_direct);
      }
    }
  }

  NameTest is_left_out_;
  Visit visit_;
  std::vector<Place> links_;
  std::set<fs::path> direct_;
  std::set<std::pair<fs::path, std::string>> linked_;
};

void add_files_below(const fs::path& start, NameTest is_left_out, std::vector<fs::path>& files) {
  FolderWalk(is_left_out, [&](const fs::path& folder, const std::vector<FolderEntry>& entries) {
    for (const FolderEntry& entry : entries) {
      if (!entry.is_folder) files.push_back(folder / entry.path.filename());
    }
  }).walk(start);
}

// A part of the pattern that names something which exists is taken as it is, brackets and all.
void add_matches(const fs::path& start, fs::path::iterator part, const fs::path::iterator& end,
                 std::vector<fs::path>& files) {
  if (part == end) return files.push_back(start);
  std::error_code error;
  const fs::path::iterator rest = std::next(part);
  if (fs::exists(start / *part, error)) return add_matches(start / *part, rest, end, files);
  if (*part == "**") {
    if (rest == end || rest->empty()) return add_files_below(start, is_bookkeeping, files);
    const auto match_rest = [&](const fs::path& folder, const auto&) { add_matches(folder, rest, end, files); };
    return FolderWalk(is_bookkeeping, match_rest).walk(start);
  }
  const bool asks_for_notes = is_note(*part);
  for (const FolderEntry& entry : file_system().list(start.empty() ? "." : start)) {
    const fs::path name = entry.path.filename();
    if (::fnmatch(part->c_str(), name.c_str(), FNM_PERIOD) != 0 || (!asks_for_notes && is_bookkeeping(name))) continue;
    const bool is_circle = entry.is_link && entry.is_folder &&
                           is_within(resolve_links(entry.path.parent_path()), resolve_links(entry.path));
    if (!is_circle) add_matches(start / name, rest, end, files);
  }
}

}  // namespace

bool is_within(const fs::path& path, const fs::path& folder) {
  return std::ranges::mismatch(folder, path).in1 == folder.end();
}

std::vector<fs::path> files_below(const fs::path& folder) {
  std::vector<fs::path> files;
  add_files_below(folder, is_note, files);
  std::ranges::sort(files);
  return files;
}

std::vector<fs::path> match_files(const fs::path& pattern) {
  std::vector<fs::path> files;
  add_matches({}, pattern.begin(), pattern.end(), files);
  std::ranges::sort(files);
  files.erase(std::unique(files.begin(), files.end()), files.end());
  return files;
}

}  // namespace graphynx
