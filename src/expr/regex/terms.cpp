#include "expr/regex/terms.hpp"

#include <algorithm>
#include <charconv>

#include "base/portable.hpp"

namespace graphynx::regex {
namespace {

using Codes = std::vector<CodeRange>;

struct NamedClass {
  std::string_view perl;
  std::string_view negated_perl;
  std::string_view posix;
  // The first and the last character of each range.
  std::string_view ranges;
};

constexpr NamedClass named_classes[] = {
    {"\\d", "\\D", "[:digit:]", "09"}, {"\\w", "\\W", "[:word:]", "09AZ__az"},
    {"\\s", "\\S", "", "\t\n\f\r  "},  {"", "", "[:space:]", "\t\r  "},
    {"", "", "[:alpha:]", "AZaz"},     {"", "", "[:alnum:]", "09AZaz"},
    {"", "", "[:lower:]", "az"},       {"", "", "[:upper:]", "AZ"},
    {"", "", "[:xdigit:]", "09AFaf"},  {"", "", "[:punct:]", "!/:@[`{~"},
};

// The pattern is left to RE2.
struct Unsupported : std::exception {};

void require(bool is_supported) {
  if (!is_supported) throw Unsupported();
}

Codes normalized(Codes codes) {
  std::ranges::sort(codes, {}, &CodeRange::first);
  Codes merged;
  for (const CodeRange range : codes) {
    if (merged.empty() || range.first > merged.back().last + 1) merged.push_back(range);
    merged.back().last = std::max(merged.back().last, range.last);
  }
  return merged;
}

Codes negated(Codes codes) {
  Codes others;
  u32 next = 0;
  for (const CodeRange range : normalized(std::move(codes))) {
    if (range.first > next) others.push_back({next, range.first - 1});
    next = range.last + 1;
  }
  if (next <= last_code) others.push_back({next, last_code});
  return others;
}

// The Kelvin sign and the long s are the only letters beyond ASCII that fold to letters within it.
Codes in_any_case(Codes codes) {
  for (const CodeRange range : Codes(codes)) {
    require(range.last < 0x80);
    for (u32 code = range.first; code <= range.last; ++code) {
      const u32 small = code | 0x20;
      if (small >= 'a' && small <= 'z') codes.push_back({code ^ 0x20, code ^ 0x20});
      if (small == 'k') codes.push_back({0x212A, 0x212A});
      if (small == 's') codes.push_back({0x17F, 0x17F});
    }
  }
  return codes;
}

bool can_match_nothing(const Term& term) {
  if (term.kind == Term::Kind::character) return false;
  if (term.kind == Term::Kind::choice) return std::ranges::any_of(term.parts, can_match_nothing);
  return (term.kind == Term::Kind::repeat && term.least == 0) || std::ranges::all_of(term.parts, can_match_nothing);
}

class TermParser {
 public:
  TermParser(std::string_view source, std::string_view options) : rest_(source) {
    for (const char letter : options) {
      if (letter == 'c' || letter == 'i') flags_.ignores_case = letter == 'i';
      flags_.dot_takes_newlines = flags_.dot_takes_newlines || letter == 's';
    }
  }

  Term literal() {
    Term sequence;
    while (!rest_.empty()) sequence.parts.push_back(character(one(next_code())));
    return sequence;
  }

  Term pattern() {
    Term term = choice(0);
    require(rest_.empty());
    return term;
  }

 private:
  struct Flags {
    bool ignores_case = false;
    bool dot_takes_newlines = false;
  };

  static constexpr unsigned deepest = 40;

  bool take(std::string_view prefix) {
    if (!rest_.starts_with(prefix)) return false;
    rest_.remove_prefix(prefix.size());
    return true;
  }

  u32 next_code() {
    require(!rest_.empty());
    u32 size = 0;
    const u32 code = gx_next_code(as_text(rest_), &size);
    rest_.remove_prefix(size);
    return code;
  }

  // RE2 takes a count with a leading zero for plain text.
  u32 count() {
    u32 value = 0;
    const auto [end, failure] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
    require(failure == std::errc{} && value <= 1000 && (rest_[0] != '0' || end == rest_.data() + 1));
    rest_.remove_prefix(end - rest_.data());
    return value;
  }

  Codes folded(Codes codes) const { return flags_.ignores_case ? in_any_case(std::move(codes)) : codes; }
  Codes one(u32 code) const { return folded({{code, code}}); }
  static Term character(Codes codes) { return {.kind = Term::Kind::character, .codes = normalized(std::move(codes))}; }

  Term choice(unsigned depth) {
    require(depth < deepest);
    Term term{.kind = Term::Kind::choice, .parts = {Term{}}};
    while (!rest_.empty() && rest_[0] != ')') {
      if (take("|")) {
        term.parts.emplace_back();
      } else if (std::optional<Term> next = atom(depth)) {
        term.parts.back().parts.push_back(repeated(std::move(*next)));
      }
    }
    return term.parts.size() == 1 ? Term(std::move(term.parts[0])) : term;
  }

  // Empty for a group that only sets flags.
  std::optional<Term> atom(unsigned depth) {
    if (take("(")) return group(depth + 1);
    if (take("[")) return character(listed_codes());
    if (take(".")) return character(flags_.dot_takes_newlines ? negated({}) : negated({{'\n', '\n'}}));
    if (take("^") || take("\\A")) return Term{Term::Kind::text_start};
    if (take("$") || take("\\z")) return Term{Term::Kind::text_end};
    if (take("\\b")) return Term{Term::Kind::word_boundary};
    if (std::optional<Codes> codes = named_class(false)) return character(std::move(*codes));
    require(std::string_view("*+?{").find(rest_[0]) == std::string_view::npos);
    return character(one(literal_code()));
  }

  std::optional<Term> group(unsigned depth) {
    const Flags outside = flags_;
    const bool is_named = take("?P<") || take("?<");
    while (is_named && !take(">")) next_code();
    const bool captures = is_named || !take("?");
    while (!captures && !take(":")) {
      if (take(")")) return {};
      const u32 flag = next_code();
      require(flag == 'i' || flag == 's');
      (flag == 'i' ? flags_.ignores_case : flags_.dot_takes_newlines) = true;
    }
    Term term{.kind = captures ? Term::Kind::group : Term::Kind::sequence, .group = captures ? ++groups_ : 0};
    term.parts.push_back(choice(depth));
    require(take(")"));
    flags_ = outside;
    return term;
  }

  Term repeated(Term part) {
    Term repeat{.kind = Term::Kind::repeat, .most = Term::unbounded};
    if (take("+")) {
      repeat.least = 1;
    } else if (take("?")) {
      repeat.most = 1;
    } else if (take("{")) {
      repeat.least = repeat.most = count();
      if (take(",")) repeat.most = rest_.starts_with('}') ? Term::unbounded : count();
      require(take("}") && repeat.least <= repeat.most);
    } else if (!take("*")) {
      return part;
    }
    repeat.is_greedy = !take("?");
    require(repeat.most <= 1 || !can_match_nothing(part));
    repeat.parts.push_back(std::move(part));
    return repeat;
  }

  // `\d`, or between brackets also `[:digit:]`.
  std::optional<Codes> named_class(bool is_in_brackets) {
    for (const auto& [perl, negated_perl, posix, ranges] : named_classes) {
      const bool is_negated = !perl.empty() && take(negated_perl);
      if (!is_negated && (perl.empty() || !take(perl)) && (!is_in_brackets || posix.empty() || !take(posix))) continue;
      Codes codes;
      for (std::size_t at = 0; at < ranges.size(); at += 2)
        codes.push_back({static_cast<u8>(ranges[at]), static_cast<u8>(ranges[at + 1])});
      return is_negated ? negated(folded(codes)) : folded(codes);
    }
    return {};
  }

  u32 literal_code() {
    if (!take("\\")) return next_code();
    const u32 code = next_code();
    require(code < 0x80);
    if (const std::size_t at = std::string_view("afnrtv").find(static_cast<char>(code)); at != std::string_view::npos)
      return "\a\f\n\r\t\v"[at];
    require(code - '0' >= 10 && (code | 0x20) - 'a' >= 26);
    return code;
  }

  // What stands between brackets. A `]` at the start is a member.
  Codes listed_codes() {
    const bool is_negated = take("^");
    Codes codes;
    for (bool is_first = true; is_first || !take("]"); is_first = false) {
      std::optional<Codes> item = named_class(true);
      if (!item) {
        require(!rest_.starts_with("[:"));
        const u32 first = literal_code();
        const u32 last = !rest_.starts_with("-]") && take("-") ? literal_code() : first;
        require(first <= last);
        item = folded({{first, last}});
      }
      codes.insert(codes.end(), item->begin(), item->end());
    }
    return is_negated ? negated(codes) : codes;
  }

  std::string_view rest_;
  Flags flags_;
  u32 groups_ = 0;
};

}  // namespace

std::optional<Term> parse_terms(std::string_view source, std::string_view options) {
  try {
    TermParser parser(source, options);
    return options.find('l') != std::string_view::npos ? parser.literal() : parser.pattern();
  } catch (const Unsupported&) {
    return {};
  }
}

}  // namespace graphynx::regex
