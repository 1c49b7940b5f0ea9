#include "formats/input_files.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/errors.hpp"
#include "base/names.hpp"
#include "formats/table_folders.hpp"
#include "io/file.hpp"
#include "io/file_patterns.hpp"

namespace graphynx {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void refuse_missing(const fs::path& path) {
  std::error_code error;
  std::vector<std::string> neighbours;
  const fs::path folder = path.has_parent_path() ? path.parent_path() : ".";
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error))
    neighbours.push_back(entry.path().filename());
  std::string hint = suggest(path.filename().string(), neighbours, "files");
  if (!hint.starts_with("did you mean")) {
    hint = "check the path: in a pipeline file it is relative to that file, and in --set to the working directory";
  }
  throw PipelineError("there is no file " + path.string(), hint);
}

// How many parts of the path come before the first that is not a folder's own name.
std::ptrdiff_t literal_parts(const fs::path& pattern) {
  fs::path start;
  std::error_code error;
  return std::ranges::count_if(
      pattern, [&](const fs::path& part) { return !part.empty() && fs::is_directory(start /= part, error); });
}

void check_keys(const InputFile& file) {
  for (const auto& [key, value] : file.folders) {
    if (std::ranges::find(file.folders, key, &Partition::first)->second == value) continue;
    throw DataError(fmt::format("the folders of {} give {} two values", file.path.string(), quote(key)),
                    "rename one of them, or add `folder_columns: false` to the read step");
  }
}

// Gathers the files of a read step, each once, however many of its names the paths lead to.
class FileFinder {
 public:
  explicit FileFinder(std::optional<bool> folder_columns) : folder_columns_(folder_columns) {}

  void add(const fs::path& pattern) {
    std::error_code error;
    const std::ptrdiff_t unread = folder_columns_ == true ? 0 : literal_parts(pattern);
    const bool is_literal = pattern == "-" || fs::exists(pattern, error);
    // A file that is named outright is read, whatever table it may be a part of.
    if (pattern == "-" || (is_literal && !fs::is_directory(pattern, error))) return add_file(pattern, unread);

    const std::vector<fs::path> matches = is_literal ? std::vector{pattern} : match_files(pattern);
    if (matches.empty()) refuse_missing(pattern);
    std::size_t found = 0;
    std::size_t current = 0;
    for (const fs::path& match : matches) {
      for (const fs::path& path : fs::is_directory(match, error) ? files_below(match) : std::vector{match}) {
        ++found;
        if (!tables_.is_current(in_real_folder(path))) continue;
        ++current;
        add_file(path, unread);
      }
    }
    if (found == 0) throw PipelineError("there are no files in the folder " + matches[0].string());
    if (current == 0) without_current_files_ = pattern;
  }

  std::vector<InputFile> finish() && {
    if (files_.empty() && !without_current_files_.empty())
      throw DataError("no file of " + without_current_files_.string() +
                      " is in the current version of its Delta Lake table");
    if (files_.empty()) throw PipelineError("it names no file");
    std::vector<InputFile> kept;
    for (Found& found : files_) {
      if (!found.is_dropped) check_keys(kept.emplace_back(std::move(found.file)));
    }
    return kept;
  }

 private:
  struct Found {
    InputFile file;
    // A link leads to it from among the folders that can be its columns, or it is a link itself.
    bool is_linked;
    bool is_dropped = false;
  };

  const fs::path& real_folder(const fs::path& folder) {
    const auto [entry, is_new] = real_folders_.try_emplace(folder);
    if (is_new) entry->second = resolve_links(folder.empty() ? "." : folder);
    return entry->second;
  }

  fs::path in_real_folder(const fs::path& path) { return real_folder(path.parent_path()) / path.filename(); }

  void add_file(const fs::path& path, std::ptrdiff_t unread) {
    std::error_code error;
    const bool is_link = path != "-" && fs::is_symlink(path, error);
    const fs::path real = path == "-" ? path : (is_link ? resolve_links(path) : in_real_folder(path));
    Found found{{path, folder_columns_ != false ? partitions_in(path.parent_path(), unread) : std::vector<Partition>()},
                is_link || has_link_after(path.parent_path(), unread)};
    std::vector<std::size_t>& names = names_of_[real];
    if (std::ranges::all_of(names, [&](std::size_t earlier) { return stays_beside(found, files_[earlier]); })) {
      std::erase_if(names, [&](std::size_t earlier) { return files_[earlier].is_dropped; });
      names.push_back(files_.size());
      files_.push_back(std::move(found));
    }
  }

  bool has_link_after(const fs::path& folder, std::ptrdiff_t unread) {
    fs::path start;
    fs::path rest;
    for (const fs::path& part : folder) (unread-- > 0 ? start : rest) /= part;
    return !rest.empty() && real_folder(folder) != (real_folder(start) / rest).lexically_normal();
  }

  // Of two names for one file, the one that gives more columns wins, and then the real one over a link. Links alone
  // that give the same columns other values are different partitions, which happen to have equal contents.
  static bool stays_beside(const Found& found, Found& earlier) {
    const std::vector<Partition>& own = found.file.folders;
    const std::vector<Partition>& other = earlier.file.folders;
    if (found.is_linked && earlier.is_linked && own.size() == other.size()) return own != other;
    earlier.is_dropped = std::pair(own.size(), !found.is_linked) > std::pair(other.size(), !earlier.is_linked);
    return earlier.is_dropped;
  }

  std::optional<bool> folder_columns_;
  TableFolders tables_;
  std::vector<Found> files_;
  // By real path, the places in `files_`.
  std::map<fs::path, std::vector<std::size_t>> names_of_;
  std::map<fs::path, fs::path> real_folders_;
  fs::path without_current_files_;
};

}  // namespace

std::vector<InputFile> find_input_files(const std::vector<fs::path>& paths, std::optional<bool> folder_columns) {
  FileFinder finder(folder_columns);
  for (const fs::path& pattern : paths) finder.add(pattern);
  return std::move(finder).finish();
}

void ColumnMatcher::add(const std::string& file_name, const std::vector<std::string>& names) {
  const bool is_first = columns_of_.empty();
  if (is_first) first_file_ = file_name;
  const auto refuse = [&](const std::string& having, const std::string& name, const std::string& lacking) {
    if (policy_ != ColumnPolicy::same || is_first) return;
    throw DataError(
        fmt::format("{} has a column {}, but {} has none", having, quote(name), lacking),
        "add `columns: all` to the read step to fill such columns with nulls, or `columns: common` to leave them out");
  };
  const NameIndex known(names_);
  const NameIndex own = is_first ? NameIndex() : NameIndex(names);
  const std::size_t known_count = names_.size();
  std::vector<u32>& columns = columns_of_.emplace_back();
  for (const std::string& name : names) {
    std::optional<std::size_t> column = is_first ? std::nullopt : known.find(name);
    // Two names that differ only in case cannot both be one column.
    if (column && own.find(names_[*column]) != columns.size()) column.reset();
    if (!column) {
      refuse(file_name, name, first_file_);
      names_.push_back(name);
      files_with_.push_back(0);
    }
    ++files_with_[columns.emplace_back(column.value_or(names_.size() - 1))];
  }
  for (std::size_t column = 0; column < known_count; ++column) {
    if (files_with_[column] != columns_of_.size()) refuse(first_file_, names_[column], file_name);
  }
}

std::vector<std::string> ColumnMatcher::names() const {
  std::vector<std::string> kept;
  for (u32 column = 0; column < names_.size(); ++column) {
    if (is_kept(column)) kept.push_back(names_[column]);
  }
  if (kept.empty())
    throw DataError(first_file_ + " and the files after it have no column in common", "check their headers");
  return kept;
}

std::vector<u32> ColumnMatcher::positions(std::size_t file) const {
  std::vector<u32> all(names_.size(), CsvLayout::absent);
  for (u32 position = 0; const u32 column : columns_of_[file]) all[column] = position++;
  std::vector<u32> kept;
  for (u32 column = 0; column < all.size(); ++column) {
    if (is_kept(column)) kept.push_back(all[column]);
  }
  return kept;
}

}  // namespace graphynx
