#include "base/library_search.hpp"

#include <algorithm>
#include <cstdlib>
#include <sstream>

namespace graphynx {
namespace {

namespace fs = std::filesystem;

void add_usual_prefixes(std::vector<fs::path>& prefixes) {
  // A wheel is at lib/python3.X/site-packages/graphynx/native in its environment, which need not be active.
  if (const fs::path own = own_prefix(); own.filename() == "native")
    prefixes.push_back((own / "../../../../..").lexically_normal());
  for (const char* name : {"CONDA_PREFIX", "VIRTUAL_ENV"}) {
    if (const auto value = environment_variable(name)) prefixes.emplace_back(*value);
  }
  prefixes.insert(prefixes.end(), {dependency_prefix() / "models", dependency_prefix()});
  for (const fs::path programs : environment_list("PATH")) {
    if (programs.is_absolute() && programs.filename() == "bin") prefixes.push_back(programs.parent_path());
  }
  if (const auto home = environment_variable("HOME")) prefixes.push_back(fs::path(*home) / ".local");
}

void add_files(const fs::path& folder, const std::string& file_name, std::vector<std::string>& found) {
  if (std::error_code ignored; fs::exists(folder / file_name, ignored)) found.push_back(folder / file_name);
  for (const fs::path& file : file_name.ends_with('*') ? folder_entries(folder) : std::vector<fs::path>()) {
    if (file.filename().string().starts_with(file_name.substr(0, file_name.size() - 1))) found.push_back(file);
  }
}

}  // namespace

std::optional<std::string> environment_variable(const char* name) {
  const char* value = std::getenv(name);
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

std::vector<std::string> environment_list(const char* name) {
  std::vector<std::string> entries;
  std::istringstream list(environment_variable(name).value_or(""));
  for (std::string entry; std::getline(list, entry, ':');) {
    if (!entry.empty()) entries.push_back(entry);
  }
  return entries;
}

std::vector<std::filesystem::path> folder_entries(const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> entries;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
    entries.push_back(entry->path());
  }
  std::sort(entries.begin(), entries.end());
  return entries;
}

std::vector<std::string> library_candidates(const std::string& file_name, const char* variable,
                                            const std::vector<std::string>& package_folders,
                                            std::vector<fs::path> first_prefixes) {
  std::vector<std::string> found;
  const std::string bare_name = file_name.substr(0, file_name.find('*'));
  if (const auto chosen = variable != nullptr ? environment_variable(variable) : std::nullopt) {
    if (std::error_code ignored; !fs::is_directory(*chosen, ignored)) return {*chosen};
    add_files(*chosen, file_name, found);
    return found.empty() ? std::vector{*chosen + "/" + bare_name} : found;
  }
  found.push_back(bare_name);
  add_usual_prefixes(first_prefixes);
  for (const fs::path& prefix : first_prefixes) {
    for (const char* folder : {"lib64", "lib"}) add_files(prefix / folder, file_name, found);
    for (const fs::path& python : folder_entries(prefix / "lib")) {
      if (!python.filename().string().starts_with("python3")) continue;
      for (const std::string& folder : package_folders) {
        for (const char* packages : {"site-packages", "dist-packages"})
          add_files(python / packages / folder, file_name, found);
      }
    }
  }
  return found;
}

std::optional<SharedLibrary> open_candidate(const std::string& candidate, std::string& reason) {
  std::string words;
  std::optional<SharedLibrary> library = SharedLibrary::open(candidate, &words);
  if (!library && reason.empty() && !words.starts_with(candidate + ": cannot open shared object file")) reason = words;
  return library;
}

}  // namespace graphynx
