// The CPU's regular expression kernels must give what RE2 gives, by which primitives.def defines them.

#include <gtest/gtest.h>

#include <graphynx/error.hpp>
#include <random>
#include <thread>

#include "backends/cpu/special_kernels.hpp"
#include "expr/host_primitives.hpp"
#include "expr/regex/patterns.hpp"

namespace graphynx::cpu {
namespace {

class RandomRegexes {
 public:
  explicit RandomRegexes(u64 seed) : random_(seed) {}

  std::string well_formed(int depth = 3) {
    std::string pattern;
    for (std::size_t count = 1 + random_() % 3; count != 0; --count) {
      if (depth > 0 && random_() % 3 == 0) {
        pattern += pick({"(", "(", "(?:", "(?i:", "(?s:"});
        pattern += well_formed(depth - 1) + ")";
      } else {
        pattern += pick({"a",     "a",   "b",   "k",   "1",    " ",    "é",    "€",       ".",      "\\d",
                         "\\w",   "\\W", "\\s", "\\S", "[ab]", "[^a]", "[^é]", "[a-€]",   "[^\\d]", "[ſ-𝄞k]",
                         "[]a-]", "^",   "$",   "\\b", "\\.",  "\\n",  "ab",   "aa.[ab]", "()"});
      }
      pattern += pick({"", "", "", "", "*", "+", "?", "*?", "+?", "??", "{2}", "{0,2}", "{1,3}?", "{2,}"});
    }
    return random_() % 4 == 0 ? pattern + "|" + (random_() % 5 == 0 ? "" : well_formed(depth - 1)) : pattern;
  }

  // Most of these are refused, and the rest try the corners of the syntax.
  std::string soup() {
    std::string pattern;
    for (std::size_t count = 1 + random_() % 7; count != 0; --count) {
      pattern += pick({"a",  "b", "S",  "é",   "0",   "1",    "2",     ",",         "-",      "[",    "]",
                       "[^", "^", "$",  "(",   ")",   "{",    "}",     "*",         "+",      "?",    "|",
                       ".",  ":", "\\", "\\d", "\\W", "(?i)", "(?s)",  "(?m)",      "_",      "z",    "A",
                       "B",  "Q", "\n", "(?:", "{1,", "(?U)", "(?-i)", "[:alpha:]", "(?P<n>", "\\pL", "\\x61"});
    }
    return pattern;
  }

  std::string text(std::size_t characters) {
    std::string text;
    for (; characters != 0; --characters)
      text += pick({"a", "a", "a", "b", "b", "A", "k", "K", "s", "ſ",  "1",
                    "2", " ", ".", "-", "]", "{", "é", "€", "𝄞", "\n", "_"});
    return text;
  }

  std::vector<std::string> texts(std::size_t count, std::size_t longest) {
    std::vector<std::string> all(count);
    for (std::string& each : all) each = text(random_() % (longest + 1));
    return all;
  }

  std::string pick(std::initializer_list<const char*> choices) { return choices.begin()[random_() % choices.size()]; }

 private:
  std::mt19937_64 random_;
};

// Runs a kernel over one block. Its texts lie end to end, as in a column.
template <class Result, class Third>
void expect_as_re2(Op op, const std::vector<std::string>& texts, i64 pattern, Third third, const auto& expected) {
  Arena arena;
  std::string joined;
  for (const std::string& text : texts) joined += text;
  std::string_view rest = arena.copy(joined);
  std::vector<GxText> column;
  for (const std::string& text : texts) {
    column.push_back(as_text(rest.substr(0, text.size())));
    rest.remove_prefix(text.size());
  }
  std::vector<Result> results(array_rows);
  const Operands operands{results.data(), {column.data(), &pattern, &third}, {~std::size_t{0}, 0, 0}};
  regex_kernel (*std::ranges::find(primitives(), op, &Primitive::op))(operands, texts.size(), arena);
  for (std::size_t row = 0; row < texts.size(); ++row) {
    if constexpr (std::is_same_v<Result, GxText>) {
      ASSERT_EQ(as_view(results[row]), as_view(expected(column[row], arena))) << "in " << texts[row];
    } else {
      ASSERT_EQ(results[row] != 0, expected(column[row], arena)) << "in " << texts[row];
    }
  }
}

void expect_all_as_re2(const regex::Pattern& pattern, const std::vector<std::string>& texts) {
  const i64 handle = regex::pattern_handle(pattern);
  for (const bool is_whole : {false, true}) {
    expect_as_re2<u8>(Op::matches, texts, handle, static_cast<u8>(is_whole),
                      [&](GxText text, Arena& /*arena*/) { return host_matches(text, handle, is_whole); });
  }
  const auto last_group = static_cast<i64>(std::min(pattern.groups(), regex::most_groups));
  std::string replacement = R"(<\\)";
  for (i64 group = 0; group <= last_group; ++group) replacement += "|\\" + std::to_string(group);
  expect_as_re2<GxText>(Op::rewrite, texts, handle, as_text(replacement), [&](GxText text, Arena& arena) {
    return host_rewrite(&arena, text, handle, as_text(replacement));
  });
  expect_as_re2<GxText>(Op::extract, texts, handle, last_group,
                        [&](GxText text, Arena& /*arena*/) { return host_extract(text, handle, last_group); });
  for (const i64 group : {i64{-1}, last_group}) {
    expect_as_re2<GxText>(Op::extract_all, texts, handle, group,
                          [&](GxText text, Arena& arena) { return host_extract_all(&arena, text, handle, group); });
  }
}

// Returns how many of the patterns had an automaton.
std::size_t try_patterns(RandomRegexes& random, std::size_t count, const std::function<std::string()>& next) {
  std::size_t with_automaton = 0;
  for (; count != 0 && !testing::Test::HasFailure(); --count) {
    const std::string source = next();
    const std::string options = random.pick({"g", "g", "g", "", "gi", "gs", "gl"});
    SCOPED_TRACE(testing::Message() << source << " with " << options);
    try {
      const regex::Pattern& pattern = regex::compiled(source, options);
      with_automaton += pattern.automaton(false) != nullptr ? 1 : 0;
      expect_all_as_re2(pattern, random.texts(40, 9));
    } catch (const PipelineError& error) {
      EXPECT_NE(error.message().find("is not a regular expression"), std::string::npos);
    }
  }
  return with_automaton;
}

// --gtest_shuffle with --gtest_repeat tries other patterns each time.
u64 regex_seed() { return GTEST_FLAG_GET(shuffle) ? testing::UnitTest::GetInstance()->random_seed() : 1; }

TEST(RegexKernels, AgreeWithRe2OnRandomPatterns) {
  RandomRegexes random(regex_seed());
  EXPECT_GT(try_patterns(random, 600, [&] { return random.well_formed(); }), 300);
}

TEST(RegexKernels, AgreeWithRe2OnOddSyntax) {
  RandomRegexes random(regex_seed());
  EXPECT_GT(try_patterns(random, 2000, [&] { return random.soup(); }), 300);
}

TEST(RegexKernels, KnowTheNamedClasses) {
  std::vector<std::string> characters{"é", "ſ"};
  for (int code = 0; code < 128; ++code) characters.emplace_back(1, static_cast<char>(code));
  for (const std::string name : {"\\d", "\\D", "\\w", "\\W", "\\s", "\\S", "[:digit:]", "[:word:]", "[:space:]",
                                 "[:alpha:]", "[:alnum:]", "[:lower:]", "[:upper:]", "[:xdigit:]", "[:punct:]"}) {
    for (const char* options : {"", "i"}) {
      SCOPED_TRACE(name + options);
      const regex::Pattern& pattern = regex::compiled("[" + name + "]", options);
      EXPECT_NE(pattern.automaton(false), nullptr);
      expect_all_as_re2(pattern, characters);
    }
  }
}

TEST(RegexKernels, TakeFullBlocksOfAnyLength) {
  RandomRegexes random(regex_seed());
  for (const char* source : {"(\\d+) (a|é)*", "^([^ ]*) .*?(ab)", "€𝄞€", "\\bk+$", "x*"}) {
    SCOPED_TRACE(source);
    const regex::Pattern& pattern = regex::compiled(source, "gs");
    ASSERT_NE(pattern.automaton(false), nullptr);
    expect_all_as_re2(pattern, random.texts(block_rows, 0));
    expect_all_as_re2(pattern, random.texts(block_rows, 70));
    std::vector<std::string> mixed = random.texts(12, 4000);
    for (const std::size_t size : {63, 64, 65, 512, 513, 1023, 4096, 4096, 4097}) mixed.emplace_back(size, 'k');
    expect_all_as_re2(pattern, mixed);
  }
}

TEST(RegexKernels, LeaveToRe2WhatHasNoSmallAutomaton) {
  RandomRegexes random(regex_seed());
  for (const char* source : {"^.{14}a", "(a{30}b){30}", "\\pL+", "(a*)*b", "(?i)é"}) {
    SCOPED_TRACE(source);
    const regex::Pattern& pattern = regex::compiled(source, "g");
    EXPECT_EQ(pattern.automaton(false), nullptr);
    expect_all_as_re2(pattern, random.texts(50, 30));
  }
}

TEST(RegexKernels, ShareAPatternAmongThreads) {
  std::vector<std::jthread> threads;
  threads.reserve(4);
  for (u64 seed = 0; seed < 4; ++seed) {
    threads.emplace_back([seed] {
      RandomRegexes random(seed);
      for (const char* source : {"(b|2)+\\.?", "\\pL(\\d)"})
        expect_all_as_re2(regex::compiled(source, "g"), random.texts(200, 20));
    });
  }
}

TEST(RegexLiterals, AreWhatEveryMatchHas) {
  const auto required = [](const char* source) { return regex::compiled(source, "").required_text(); };
  EXPECT_EQ(required("^https?://(www)\\.[a-z]+"), "://www.");
  EXPECT_EQ(required("a(?:bcd)+e(fghi)?"), "bcd");
  EXPECT_EQ(required("ab|ac"), "");
  EXPECT_EQ(required("(?i)ab-"), "-");
}

}  // namespace
}  // namespace graphynx::cpu
