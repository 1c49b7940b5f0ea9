#include "runtime/earlier_partitions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <graphynx/error.hpp>

#include "io/drafts.hpp"
#include "io/file_patterns.hpp"
#include "io/file_system.hpp"
#include "io/partitions.hpp"

namespace graphynx {
namespace {

namespace fs = std::filesystem;

bool is_partition(const fs::path& folder) { return parse_partition_folder(folder.filename().string()).has_value(); }

// An earlier run may have had other keys, so every folder named `key=value` counts, at any depth.
class PartitionWalk {
 public:
  // `link` is the first link on the way to the entry, if it is in a linked folder.
  using Visit = std::function<void(const fs::path& entry, const fs::path& link)>;

  explicit PartitionWalk(Visit visit) : visit_(std::move(visit)) {}

  void walk(const fs::path& folder, const fs::path& link = {}) {
    for (const FolderEntry& entry : file_system().list(folder)) {
      if (!is_partition(entry.path) || !entry.is_folder) {
        visit_(entry.path, link);
      } else if (!entry.is_link) {
        walk(entry.path, link);
      } else if (const fs::path real = resolve_links(entry.path);
                 !is_within(resolve_links(folder), real) && linked_.insert(real).second) {
        walk(entry.path, link.empty() ? entry.path : link);
      }
    }
  }

 private:
  Visit visit_;
  std::set<fs::path> linked_;
};

// Two tables may share their folders, if their files have names of their own. A file with no such name, as Spark,
// Arrow, Dask and DuckDB write them, belongs to whatever table the folder holds. A write to a folder has no such name
// either, so any file may be of its table, unless the user has said what to replace.
bool is_of_the_same_table(const fs::path& file, const Write& write) {
  const fs::path& own = write.path;
  const std::string name = file.filename();
  if (file.extension() != own.extension() || name.starts_with('.') || name.starts_with('_')) return false;
  constexpr std::size_t uuid_digits = 32;
  return (own.stem() == "data" && !write.options.existing) || name.starts_with("part-") || name.starts_with("part.") ||
         name.starts_with("data_") || name.find_first_not_of("0123456789abcdef") == uuid_digits;
}

}  // namespace

fs::path root_of(const Write& write) { return write.path.has_parent_path() ? write.path.parent_path() : "."; }

void remove_abandoned_drafts(const Write& write) {
  const fs::path root = root_of(write);
  try {
    PartitionWalk([&](const fs::path& entry, const fs::path& /*link*/) {
      if (drafts::remove_if_abandoned(entry, write.path)) remove_empty_partitions(entry.parent_path(), root);
    }).walk(root);
  } catch (const IoError&) {  // NOLINT(bugprone-empty-catch): a folder that cannot be listed is not this user's to tidy
  }
}

bool may_be_earlier_partition(const fs::path& output, const fs::path& file) {
  if (file.filename() != output.filename()) return false;
  fs::path folder = file.parent_path();
  while (folder != output.parent_path() && is_partition(folder)) folder = folder.parent_path();
  return folder == output.parent_path();
}

std::vector<fs::path> partitions_to_remove(const Write& write, const std::set<fs::path>& written) {
  if (write.options.existing == ExistingPartitions::keep) return {};
  const auto is_written_below = [&](const fs::path& folder) {
    const auto next = written.lower_bound(folder);
    return next != written.end() && is_within(*next, folder);
  };
  const fs::path root = root_of(write);
  std::set<fs::path> earlier;
  PartitionWalk([&](const fs::path& entry, const fs::path& link) {
    const bool is_own = entry.filename() == write.path.filename();
    if (!is_own && (entry.parent_path() == root || !is_of_the_same_table(entry, write))) return;
    std::error_code error;
    if (written.contains(resolve_links(entry)) || fs::is_other(entry, error)) return;
    if (!is_own || fs::is_directory(entry, error)) {
      throw PipelineError(
          fmt::format("{} holds rows that would be read with those of {}, but this write did not make it",
                      entry.string(), write.path.string()),
          "remove it, write to another folder, or add `existing: keep` to the write step to leave it there");
    }
    // What a link leads to may be an archive, so it is the link that goes.
    earlier.insert(link.empty() || is_written_below(resolve_links(link)) ? entry : link);
  }).walk(root);
  if (!earlier.empty() && !write.options.existing) refuse_earlier_partitions(*earlier.begin(), earlier.size());
  return {earlier.begin(), earlier.end()};
}

void refuse_earlier_partitions(const fs::path& first, std::size_t count) {
  const bool is_one = count == 1;
  throw PipelineError(
      fmt::format("{}{} from an earlier run, and this run does not write {}, so old rows would be mixed with the new",
                  first.string(), is_one ? " is" : fmt::format(" and {} more are", count - 1), is_one ? "it" : "them"),
      "add `existing: replace` to the write step to delete such partitions, or `existing: keep` to leave them");
}

void remove_partition(const fs::path& file, const fs::path& root) {
  std::error_code error;
  fs::remove(file, error);
  if (error) {
    throw IoError(fmt::format("cannot remove {}: {}", file.string(), error.message()),
                  "the new partitions are in place; remove this old one before the folder is read");
  }
  remove_empty_partitions(file.parent_path(), root);
}

void remove_empty_partitions(fs::path folder, const fs::path& root) {
  std::error_code error;
  while (folder != root && is_partition(folder) && !fs::is_symlink(folder, error) && fs::remove(folder, error))
    folder = folder.parent_path();
}

}  // namespace graphynx
