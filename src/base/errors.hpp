#pragma once

#include <graphynx/error.hpp>
#include <source_location>
#include <string>
#include <string_view>
#include <vector>

namespace graphynx {

[[noreturn]] void broken_invariant(std::string_view what, std::source_location where = std::source_location::current());

inline void ensure(bool holds, const char* what, std::source_location where = std::source_location::current()) {
  if (!holds) broken_invariant(what, where);
}

// The hint for a name that is not among `known`: the nearest one, or else a list of the `plural`.
std::string suggest(std::string_view name, const std::vector<std::string>& known, std::string_view plural);

// With control characters spelt out, so that it stays on its line and cannot steer a terminal.
std::string printable(std::string_view text);
// The same in double quotes and cut short, for a message.
std::string quote(std::string_view text);

}  // namespace graphynx
