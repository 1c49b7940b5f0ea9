#include "expr/regex/patterns.hpp"

#include <graphynx/error.hpp>
#include <map>

#include "base/errors.hpp"
#include "base/shared_library.hpp"
#include "expr/host_primitives.hpp"
#include "expr/regex/functions.hpp"

namespace graphynx {
namespace regex {
namespace {

std::unique_ptr<Matcher> new_matcher(const std::string& source, const std::string& options) {
  static const Compile compile = module_entry<Compile>("regex", "regular expressions");
  return compile(source, options);
}

}  // namespace

Pattern::Pattern(std::string source, std::string options) : source_(std::move(source)), options_(std::move(options)) {
  try {
    // `\C` matches one byte, and so could cut a character in two.
    if (source_.find("\\C") != std::string::npos && source_.find("\\\\C") == std::string::npos)
      throw std::invalid_argument("\\C is not allowed");
    checked_ = new_matcher(source_, options_);
  } catch (const std::invalid_argument& error) {
    throw PipelineError(quote(source_) + " is not a regular expression: " + error.what(),
                        "RE2's syntax has no lookarounds and no backreferences");
  }
  terms_ = parse_terms(source_, options_);
  if (!terms_) return;
  required_text_ = required_text_of(*terms_);
  is_anchored_at_start_ = regex::is_anchored_at_start(*terms_);
}

const Matcher& Pattern::matcher() const {
  // A matcher's cache may grow to megabytes, and a thread outlives many jobs.
  constexpr std::size_t most_kept = 256;
  thread_local std::map<const Pattern*, std::unique_ptr<Matcher>> kept;
  if (const auto found = kept.find(this); found != kept.end()) return *found->second;
  if (kept.size() == most_kept) kept.clear();
  return *kept.emplace(this, new_matcher(source_, options_)).first->second;
}

const Automaton* Pattern::automaton(bool is_whole) const {
  LazyAutomaton& lazy = automata_.at(is_whole ? 1 : 0);
  std::call_once(lazy.once, [&] {
    const std::optional<Nfa> nfa = terms_ ? make_nfa(*terms_, is_whole) : std::nullopt;
    if (nfa) lazy.made = make_automaton(*nfa);
  });
  return lazy.made ? &*lazy.made : nullptr;
}

const Pattern& compiled(std::string_view source, std::string_view options) {
  static std::mutex mutex;
  static std::map<std::pair<std::string, std::string>, Pattern> known;
  const std::scoped_lock lock(mutex);
  const std::pair<std::string, std::string> key(source, options);
  return known.try_emplace(key, key.first, key.second).first->second;
}

}  // namespace regex

// These define the primitives by RE2 alone. They fold constants, and the CPU's kernels are tested against them.

bool host_matches(GxText text, i64 pattern, bool is_whole) {
  return regex::Re2Search{regex::pattern_of(pattern).matcher(), as_view(text), is_whole}(0, {});
}

GxText host_extract(GxText text, i64 pattern, i64 group) {
  regex::Groups found;
  return regex::extract(text, regex::Re2Search{regex::pattern_of(pattern).matcher(), as_view(text)}, group, found);
}

GxText host_rewrite(GxContext* cx, GxText text, i64 pattern, GxText replacement) {
  const regex::Pattern& compiled = regex::pattern_of(pattern);
  const std::string_view padded = cx->copy(as_view(text));
  return regex::Rewriter(replacement, compiled.is_global(), *cx)
      .rewrite(as_text(padded), regex::Re2Search{compiled.matcher(), padded});
}

GxText host_extract_all(GxContext* cx, GxText text, i64 pattern, i64 group) {
  ListBuilder list;
  return regex::extract_all(text, regex::Re2Search{regex::pattern_of(pattern).matcher(), as_view(text)}, group, list,
                            *cx);
}

}  // namespace graphynx
