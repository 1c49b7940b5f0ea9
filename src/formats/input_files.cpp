#include "formats/input_files.hpp"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <charconv>

#include "core/errors.hpp"
#include "core/file.hpp"
#include "core/names.hpp"

namespace graphynx {
namespace {

namespace fs = std::filesystem;

// A part of the pattern that names something which exists is taken as it is, brackets and all.
void add_matches(const std::filesystem::path& start, std::filesystem::path::iterator part,
                 const std::filesystem::path::iterator& end, std::vector<std::filesystem::path>& files) {
  if (part == end) return files.push_back(start);
  std::error_code error;
  if (std::filesystem::exists(start / *part, error)) return add_matches(start / *part, std::next(part), end, files);
  const bool is_any_depth = *part == "**";
  if (is_any_depth) add_matches(start, std::next(part), end, files);
  for (const auto& entry : std::filesystem::directory_iterator(start.empty() ? "." : start, error)) {
    const std::filesystem::path name = entry.path().filename();
    if (::fnmatch(part->c_str(), name.c_str(), FNM_PERIOD) != 0 || (is_any_depth && entry.is_symlink(error))) continue;
    add_matches(start / name, is_any_depth ? part : std::next(part), end, files);
  }
  if (error == std::errc::permission_denied) throw IoError("cannot list " + start.string() + ": " + error.message());
}

std::vector<std::filesystem::path> match_files(const std::filesystem::path& pattern) {
  std::vector<std::filesystem::path> files;
  add_matches({}, pattern.begin(), pattern.end(), files);
  std::ranges::sort(files);
  files.erase(std::unique(files.begin(), files.end()), files.end());
  return files;
}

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

// Names that start with a dot or an underscore are the notes of the program that wrote them.
std::vector<fs::path> files_below(const fs::path& folder) {
  std::vector<fs::path> files = match_files(folder / "**" / "*");
  std::erase_if(files, [&](const fs::path& path) {
    std::error_code error;
    const auto is_note = [](const fs::path& part) {
      return part.string().starts_with('_') && part.string().find('=') == std::string::npos;
    };
    return fs::is_directory(path, error) || std::ranges::any_of(path.lexically_relative(folder), is_note);
  });
  if (files.empty()) throw PipelineError("there are no files in the folder " + folder.string());
  return files;
}

// How many parts of the path come before the first that is not a folder's own name.
std::ptrdiff_t literal_parts(const fs::path& pattern) {
  fs::path start;
  std::error_code error;
  return std::ranges::count_if(
      pattern, [&](const fs::path& part) { return !part.empty() && fs::is_directory(start /= part, error); });
}

}  // namespace

std::vector<InputFile> find_input_files(const std::vector<fs::path>& paths, std::optional<bool> folder_columns) {
  std::vector<InputFile> files;
  for (const fs::path& pattern : paths) {
    std::error_code error;
    const bool is_literal = pattern == "-" || fs::exists(pattern, error);
    const std::vector<fs::path> matches = is_literal ? std::vector{pattern} : match_files(pattern);
    if (matches.empty()) refuse_missing(pattern);
    const std::ptrdiff_t unread = folder_columns == true ? 0 : literal_parts(pattern);
    for (const fs::path& match : matches) {
      for (const fs::path& path :
           match != "-" && fs::is_directory(match, error) ? files_below(match) : std::vector{match}) {
        InputFile& file = files.emplace_back(path);
        const fs::path folder = path.parent_path();
        for (std::ptrdiff_t place = 0; const fs::path& part : folder) {
          const auto pair =
              place++ >= unread && folder_columns != false ? parse_partition_folder(part.string()) : std::nullopt;
          if (pair) file.folders.push_back(*pair);
        }
      }
    }
  }
  if (files.empty()) throw PipelineError("it names no file");
  return files;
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
  const NameIndex own(names);
  const std::size_t known_count = names_.size();
  std::vector<u32>& columns = columns_of_.emplace_back();
  for (const std::string& name : names) {
    std::optional<std::size_t> column = known.find(name);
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
