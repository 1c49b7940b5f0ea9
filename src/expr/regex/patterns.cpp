#include "expr/regex/patterns.hpp"

#include <graphynx/error.hpp>
#include <map>
#include <mutex>

#include "base/errors.hpp"
#include "base/shared_library.hpp"
#include "columns/lists.hpp"
#include "expr/host_primitives.hpp"

namespace graphynx {
namespace {

// NOLINTNEXTLINE(performance-no-int-to-ptr)
const regex::Pattern& pattern_of(i64 handle) { return *reinterpret_cast<const regex::Pattern*>(handle); }

}  // namespace

const regex::Pattern& regex::compiled(const std::string& source, const std::string& options) {
  static const Compile compile = module_entry<Compile>("regex", "regular expressions");
  static std::mutex mutex;
  static std::map<std::pair<std::string, std::string>, std::unique_ptr<Pattern>> known;
  const std::scoped_lock lock(mutex);
  std::unique_ptr<Pattern>& pattern = known[{source, options}];
  try {
    // `\C` matches one byte, and so could cut a character in two.
    if (source.find("\\C") != std::string::npos && source.find("\\\\C") == std::string::npos)
      throw std::invalid_argument("\\C is not allowed");
    if (!pattern) pattern = compile(source, options);
  } catch (const std::invalid_argument& error) {
    throw PipelineError(quote(source) + " is not a regular expression: " + error.what(),
                        "RE2's syntax has no lookarounds and no backreferences");
  }
  return *pattern;
}

bool host_matches(GxText text, i64 pattern, bool is_whole) {
  return pattern_of(pattern).match(as_view(text), 0, is_whole, {});
}

GxText host_extract(GxText text, i64 pattern, i64 group) {
  std::string_view found[1 + regex::most_groups];
  pattern_of(pattern).match(as_view(text), 0, false, std::span(found).first(group + 1));
  return found[group].empty() ? gx_text(text.p, 0) : as_text(found[group]);
}

GxText host_rewrite(GxContext* cx, GxText text, i64 pattern, GxText replacement) {
  std::string made(as_view(text));
  pattern_of(pattern).replace(made, as_view(replacement));
  return as_text(cx->copy(made.size() <= GX_MAX_TEXT_SIZE ? made : regex::too_long));
}

GxText host_extract_all(GxContext* cx, GxText text, i64 pattern, i64 group) {
  const std::string_view all = as_view(text);
  std::string_view found[1 + regex::most_groups];
  ListBuilder list;
  std::size_t part = 0;
  for (std::size_t at = 0;
       at <= all.size() &&
       pattern_of(pattern).match(all, at, false, std::span(found).first(std::max<i64>(group, 0) + 1));) {
    const auto start = static_cast<std::size_t>(found[0].data() - all.data());
    at = start + found[0].size();
    if (group >= 0) {
      found[group].data() != nullptr ? list.add_text(found[group]) : list.add_null();
    } else if (at != part && start != all.size()) {
      list.add_text(all.substr(part, start - part));
      part = at;
    }
    if (found[0].empty()) at = at == all.size() ? at + 1 : gx_skip_codes(text, static_cast<u32>(at), 1);
  }
  if (group < 0) list.add_text(all.substr(part));
  return as_text(cx->copy(list.fits() ? list.finish() : regex::too_long));
}

}  // namespace graphynx
