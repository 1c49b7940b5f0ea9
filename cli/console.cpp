#include "console.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdlib>

namespace graphynx::cli {
namespace {

std::string_view environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

}  // namespace

Console::Console(std::FILE* stream)
    : stream_(stream),
      is_terminal_(isatty(fileno(stream)) != 0 && environment("TERM") != "dumb"),
      has_colour_(is_terminal_ && environment("NO_COLOR").empty()) {}

std::size_t Console::columns() const {
  winsize size{};
  return ioctl(fileno(stream_), TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

std::string Console::paint(Style style, std::string_view text) const {
  return has_colour_ ? fmt::format("\x1b[{}m{}\x1b[0m", static_cast<int>(style), text) : std::string(text);
}

bool Console::write(std::string_view text) const {
  return std::fwrite(text.data(), 1, text.size(), stream_) == text.size() && std::fflush(stream_) == 0;
}

}  // namespace graphynx::cli
