#include <fmt/format.h>

#include <graphynx/error.hpp>

#include "base/errors.hpp"
#include "expr/lowering.hpp"
#include "expr/regex/patterns.hpp"
#include "expr/typing.hpp"

namespace graphynx {
namespace {

// The pattern is the second argument, and its options are at `options`, if there are that many.
const regex::Pattern& pattern_in(const std::vector<std::string>& literals, std::size_t options) {
  return regex::compiled(literals[1], options < literals.size() ? literals[options] : "");
}

std::vector<std::string> literals_of(Call& call) {
  std::vector<std::string> texts(call.size());
  for (std::size_t i = 1; i < call.size(); ++i) texts[i] = call.code()[call[i]].constant.text;
  return texts;
}

Value handle_of(Call& call, std::size_t options) {
  return call.code().integer(pattern_handle(pattern_in(literals_of(call), options)));
}

enum class Third : u8 { none, group, replacement };

template <DType::Id result, Third third>
std::optional<Signature> type_search(Arguments arguments) {
  const std::size_t options = third == Third::none ? 2 : 3;
  if (arguments.size() < (third == Third::replacement ? 3 : 2) || arguments.size() > options + 1 ||
      !converts_to(arguments[0], DType::text))
    return {};
  Signature signature =
      uniform(arguments, DType::text, result == DType::list ? DType::make_list(DType::text) : DType(result));
  std::vector<std::string> literals(arguments.size());
  for (std::size_t i = 1; i < arguments.size(); ++i) {
    const bool is_group = i == 2 && third == Third::group;
    if (is_group ? !arguments[i]->exact || !arguments[i]->exact->is_integer : !is_text_literal(arguments[i])) return {};
    literals[i] = arguments[i]->value->text;
    if (is_group) signature.arguments[i] = DType::i64;
  }
  const regex::Pattern& pattern = pattern_in(literals, options);
  if (third == Third::group && arguments.size() > 2 &&
      arguments[2]->value->word > std::min(pattern.groups(), regex::most_groups))
    throw PipelineError(
        fmt::format("{} has no group {} that can be taken", quote(literals[1]), to_string(*arguments[2])),
        "groups count from 1 to 9, and 0 is the whole match");
  if (const std::string problem = third == Third::replacement ? pattern.what_is_wrong_with(literals[2]) : "";
      !problem.empty())
    throw PipelineError(quote(literals[2]) + " is not a replacement: " + problem);
  return signature;
}

Value unless_too_long(Call& call, Value text) {
  fault_if_too_long(
      call, call.code().apply(Op::equal, {text, call.code().constant(Kind::text, {0, std::string(regex::too_long)})}));
  return text;
}

Value group_of(Call& call) { return call.size() > 2 ? call[2] : call.code().integer(0); }

// A pattern that is plain text needs no automaton, and so runs on every device.
template <bool is_whole>
Value lower_matches(Call& call) {
  if (const std::optional<regex::PlainText> plain = pattern_in(literals_of(call), 2).plain_text()) {
    const bool is_at_start = is_whole || plain->is_at_start;
    const bool is_at_end = is_whole || plain->is_at_end;
    const Op from_start = is_at_end ? Op::equal : Op::starts_with;
    const Op from_anywhere = is_at_end ? Op::ends_with : Op::contains;
    return call.code().apply(is_at_start ? from_start : from_anywhere,
                             {call[0], call.code().constant(Kind::text, {0, plain->text})});
  }
  return call.code().apply(Op::matches, {call[0], handle_of(call, 2), call.code().flag(is_whole)});
}

Value lower_extract(Call& call) {
  return call.code().apply(Op::extract, {call[0], handle_of(call, 3), group_of(call)});
}
Value lower_extract_all(Call& call) {
  return unless_too_long(call, call.code().apply(Op::extract_all, {call[0], handle_of(call, 3), group_of(call)}));
}
Value lower_split(Call& call) {
  return unless_too_long(call,
                         call.code().apply(Op::extract_all, {call[0], handle_of(call, 2), call.code().integer(-1)}));
}
Value lower_replace(Call& call) {
  return unless_too_long(call, call.code().apply(Op::rewrite, {call[0], handle_of(call, 3), call[2]}));
}

template <bool strips_accents>
Value lower_normalize(Call& call) {
  return unless_too_long(call, call.code().apply(Op::normalize, {call[0], call.code().flag(strips_accents)}));
}

constexpr std::string_view with_options = "text, then as constants a pattern and optionally its options";
constexpr std::string_view with_group = "text, then as constants a pattern and optionally a group and options";
constexpr Typing test{with_options, type_search<DType::boolean, Third::none>};
constexpr Typing text_of_text{"text", fixed<DType::text, DType::text>};

constexpr Function regex_catalog[] = {
    {"regexp_matches",
     test,
     lower_matches<false>,
     {"regexp_matches(s, '[a-z]+', 'i')",
      "Anywhere in `s`. The syntax is RE2's. Each function with a pattern takes options last, after the group if it "
      "extracts: `i` for any case, `s` for a dot that takes newlines, `l` for plain text"}},
    {"regexp_full_match", test, lower_matches<true>, {"regexp_full_match(s, '[a-z]+')"}},
    {"regexp_extract",
     {with_group, type_search<DType::text, Third::group>},
     lower_extract,
     {"regexp_extract(s, '([0-9]+) kg', 1)", "That group of the first match, or all of it. Empty if there is none"}},
    {"regexp_extract_all",
     {with_group, type_search<DType::list, Third::group>},
     lower_extract_all,
     {"regexp_extract_all(s, '[0-9]+')", "A list"}},
    {"regexp_replace",
     {"text, then as constants a pattern, a replacement and optionally options",
      type_search<DType::text, Third::replacement>},
     lower_replace,
     {"regexp_replace(s, ' +', ' ', 'g')", "The first match, or with `g` all. `\\1` is a group"}},
    {"string_split_regex",
     {with_options, type_search<DType::list, Third::none>},
     lower_split,
     {"string_split_regex(s, '[,;] *')"}},
    {"strip_accents", text_of_text, lower_normalize<true>, {"strip_accents(s)"}},
    {"nfc_normalize",
     text_of_text,
     lower_normalize<false>,
     {"nfc_normalize(s)", "Composes letters with their accents"}},
};

}  // namespace

std::span<const Function> regex_functions() { return regex_catalog; }

}  // namespace graphynx
