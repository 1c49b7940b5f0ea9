#include "core/path_text.hpp"

#include "core/errors.hpp"
#include "core/library_search.hpp"

namespace graphynx {

void refuse_url(const std::string& path) {
  const std::size_t end = path.find_first_not_of("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+");
  if (end != 0 && end != std::string::npos && path.compare(end, 3, "://") == 0)
    throw PipelineError(quote(path) + " is a URL, and only local files are read and written",
                        "copy the file, mount its store, or use a pipe and `-`");
}

std::filesystem::path with_home_expanded(const std::filesystem::path& path) {
  if (path.empty() || *path.begin() != "~") return path;
  const std::optional<std::string> home = environment_variable("HOME");
  if (!home) throw PipelineError(quote(path.string()) + " starts with `~`, but HOME is not set", "give the whole path");
  return *home + path.string().substr(1);
}

}  // namespace graphynx
