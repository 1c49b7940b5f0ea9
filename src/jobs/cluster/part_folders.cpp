#include "jobs/cluster/part_folders.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <cstdio>

#include "io/drafts.hpp"
#include "io/output_file.hpp"
#include "runtime/earlier_partitions.hpp"

namespace graphynx::cluster {

namespace fs = std::filesystem;

namespace {

// Relative to the folder.
std::set<fs::path> parts_in(const fs::path& folder) {
  std::set<fs::path> parts;
  if (!fs::is_directory(folder)) return parts;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    if (!entry.is_directory()) parts.insert(entry.path().lexically_relative(folder));
  }
  return parts;
}

// The old parts of the partitions for which there are no new ones.
std::vector<fs::path> unwritten_of(const std::set<fs::path>& old_parts, const std::set<fs::path>& new_parts) {
  std::set<fs::path> written;
  for (const fs::path& part : new_parts) written.insert(part.parent_path());
  std::vector<fs::path> unwritten;
  for (const fs::path& part : old_parts) {
    if (!written.contains(part.parent_path())) unwritten.push_back(part);
  }
  return unwritten;
}

// Rows move between parts from run to run, so every new part is as private as the most private of the old.
void inherit_all_access(const fs::path& gathered, const fs::path& old, const std::set<fs::path>& old_parts) {
  const auto inherit = [](const fs::path& path, const fs::path& from, const Audience& audience) {
    inherit_access(File::open(path).descriptor(), from, audience);
  };
  Audience audience;
  for (const fs::path& part : old_parts) audience.narrow_to(old / part, old / part);
  const fs::path old_file = old_parts.empty() ? old : old / *old_parts.begin();
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(gathered)) {
    const fs::path namesake = old / entry.path().lexically_relative(gathered);
    if (entry.is_directory() && fs::is_directory(namesake)) inherit(entry.path(), namesake, {});
    if (!entry.is_directory() && fs::is_regular_file(old_file)) inherit(entry.path(), old_file, audience);
  }
  if (fs::is_directory(old)) inherit(gathered, old, {});
}

[[noreturn]] void fail_to_replace(const Write& write, const fs::filesystem_error& error) {
  throw IoError("cannot replace " + write.path.string() + ": " + error.code().message());
}

}  // namespace

fs::path PartFolders::hidden_beside(const fs::path& output) const {
  return drafts::parts_beside(resolve_links(output), token_);
}

Write PartFolders::part_of(const Write& write, std::size_t part) const {
  const std::string name = write.path.filename();
  const std::string extensions = name.substr(std::min(name.find('.', 1), name.size()));
  Write own = write;
  own.path = hidden_beside(write.path) / std::to_string(round_) / fmt::format("part-{:05}{}", part, extensions);
  return own;
}

void PartFolders::check(const Write& write) {
  if (OutputFile::is_direct(write.path)) throw PipelineError(write.path.string() + " cannot be a folder of parts");
  std::error_code error;
  for (fs::recursive_directory_iterator entry(write.path, error), end; !error && entry != end; entry.increment(error)) {
    if (!entry->is_directory(error) && !entry->path().filename().string().starts_with("part-"))
      throw PipelineError(write.path.string() + " would be replaced, but it holds " + entry->path().string(),
                          "name a folder that is new, or has only the parts of an earlier run");
  }
}

void PartFolders::finish(const Write& write, bool syncs) const try {
  const fs::path gathered = hidden_beside(write.path) / std::to_string(round_);
  const fs::path old = resolve_links(write.path);
  fs::create_directories(gathered);
  std::set<fs::path> new_parts = parts_in(gathered);
  // A worker that died has left these.
  std::erase_if(new_parts,
                [&](const fs::path& part) { return part.extension() == ".partial" && fs::remove(gathered / part); });
  const std::set<fs::path> old_parts = parts_in(old);
  const bool drops_earlier = write.partition_keys.empty() || write.options.existing == ExistingPartitions::replace;
  const std::vector<fs::path> earlier = drops_earlier ? std::vector<fs::path>() : unwritten_of(old_parts, new_parts);
  if (!earlier.empty() && !write.options.existing) refuse_earlier_partitions(write.path / earlier[0], earlier.size());

  for (const fs::path& part : earlier) fs::create_directories(gathered / part.parent_path());
  inherit_all_access(gathered, old, old_parts);
  for (const fs::path& part : earlier) {
    std::error_code cannot_link;
    fs::create_hard_link(old / part, gathered / part, cannot_link);
    if (cannot_link) fs::copy_file(old / part, gathered / part);
  }
  if (syncs) sync_tree(gathered);
} catch (const fs::filesystem_error& error) {
  fail_to_replace(write, error);
}

void PartFolders::publish(const Write& write, bool syncs) const try {
  const fs::path hidden = hidden_beside(write.path);
  const fs::path gathered = hidden / std::to_string(round_);
  const fs::path target = resolve_links(write.path);
  if (renameat2(AT_FDCWD, gathered.c_str(), AT_FDCWD, target.c_str(), RENAME_EXCHANGE) != 0) {
    // There is nothing to exchange it with, or the file system cannot.
    if (fs::exists(target)) fs::rename(target, hidden / "earlier");
    fs::rename(gathered, target);
  }
  if (syncs) sync_folders_of({target});
} catch (const fs::filesystem_error& error) {
  fail_to_replace(write, error);
}

}  // namespace graphynx::cluster
