#include "io/path_text.hpp"

#include "base/errors.hpp"
#include "base/library_search.hpp"

namespace graphynx {
namespace {

// A scheme as RFC 3986 spells them, and `://`. The Python package has the same rule, to leave such paths unmoved.
bool is_url(std::string_view path) {
  constexpr std::string_view in_scheme = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+-.";
  constexpr std::string_view letters = in_scheme.substr(0, in_scheme.find('0'));
  const std::size_t end = path.find_first_not_of(in_scheme);
  return path.find_first_of(letters) == 0 && end != std::string_view::npos && path.substr(end).starts_with("://");
}

}  // namespace

void refuse_url(const std::string& path) {
  if (is_url(path))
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
