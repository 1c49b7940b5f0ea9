#include <algorithm>

#include "core/errors.hpp"
#include "core/strings.hpp"
#include "expr/lexer.hpp"
#include "expr/syntax.hpp"

namespace graphynx {
namespace {

using Form = Syntax::Form;

// From loosest to tightest, as in DuckDB.
enum Level : u8 {
  any,
  disjunction,
  conjunction,
  negation,
  is_test,
  comparison,
  membership,
  concatenation,
  sum,
  product,
  power,
  sign
};

struct Infix {
  std::string_view spelling;
  std::string_view function;
  Level level;
};

constexpr Infix infixes[] = {
    {"or", "or", disjunction}, {"and", "and", conjunction}, {"=", "=", comparison},      {"==", "=", comparison},
    {"<>", "<>", comparison},  {"!=", "<>", comparison},    {"<", "<", comparison},      {"<=", "<=", comparison},
    {">", ">", comparison},    {">=", ">=", comparison},    {"||", "||", concatenation}, {"+", "+", sum},
    {"-", "-", sum},           {"*", "*", product},         {"/", "/", product},         {"//", "//", product},
    {"%", "%", product},       {"^", "pow", power},         {"**", "pow", power},
};

constexpr std::string_view reserved[] = {"and", "or", "not", "is", "in", "as", "between", "when", "then", "else"};

class Parser {
 public:
  explicit Parser(std::string_view source) : source_(source), tokens_(tokenize(source)) {}

  Syntax expression(Level above = any) {
    if (++nesting_ > max_expression_depth) too_deep();
    Syntax left = prefixed();
    while (extend(left, above)) {
    }
    --nesting_;
    return left;
  }

  SelectItem select_item() {
    SelectItem item;
    if (accept("*")) {
      if (accept("exclude")) item.excluded = names();
    } else if (sees("columns") && sees("(", 1)) {
      at_ += 2;
      if (peek().type != Token::Type::string) expected("a regular expression in single quotes");
      item.pattern = take().text;
      expect(")");
    } else {
      const std::size_t start = peek().position;
      item.expression = expression();
      const bool is_column = item.expression->form == Form::name;
      item.name = is_column ? item.expression->text : strip_blanks(source_.substr(start, peek().position - start));
      if (accept("as")) item.name = name();
    }
    return item;
  }

  SortItem sort_item() {
    SortItem item{select_item()};
    item.descending = !accept("asc") && accept("desc");
    if (accept("nulls")) {
      item.nulls_first = accept("first");
      if (!item.nulls_first) expect("last");
    }
    return item;
  }

  template <class Result>
  Result at_end(Result result) {
    if (peek().type == Token::Type::end) return result;
    if (sees("like") || sees("ilike")) {
      syntax_error(source_, peek().position, "there is no `like`", "use `starts_with`, `ends_with` or `contains`");
    }
    const bool after_name = peek().type == Token::Type::word && tokens_[at_ - 1].type == Token::Type::word;
    syntax_error(
        source_, peek().position, "unexpected " + quote(peek().text),
        after_name
            ? R"(put a column name that has spaces in double quotes; in YAML that needs single ones around it all: '"unit price" * 2')"
            : "");
  }

 private:
  const Token& peek(std::size_t ahead = 0) const { return tokens_[std::min(at_ + ahead, tokens_.size() - 1)]; }
  const Token& take() { return tokens_[at_++]; }

  bool sees(std::string_view spelling, std::size_t ahead = 0) const {
    const Token& token = peek(ahead);
    if (token.type != Token::Type::word && token.type != Token::Type::symbol) return false;
    return token.text.size() == spelling.size() && to_lower(token.text) == spelling;
  }
  bool accept(std::string_view spelling) {
    if (!sees(spelling)) return false;
    ++at_;
    return true;
  }
  void expect(std::string_view spelling) {
    if (!accept(spelling)) expected("`" + std::string(spelling) + "`");
  }
  [[noreturn]] void expected(const std::string& what) const {
    const std::string found = peek().type == Token::Type::end ? "the expression ends" : "found " + quote(peek().text);
    syntax_error(source_, peek().position, "expected " + what + ", but " + found);
  }
  [[noreturn]] void too_deep() const {
    syntax_error(source_, peek().position,
                 "the expression is more than " + std::to_string(max_expression_depth) + " levels deep",
                 "give its parts names with `derive`");
  }

  Syntax node(Form form, std::string_view text, std::vector<Syntax> arguments) const {
    Syntax made{form, std::string(text), std::move(arguments)};
    for (const Syntax& argument : made.arguments) made.depth = std::max(made.depth, argument.depth + 1);
    if (made.depth > max_expression_depth) too_deep();
    return made;
  }

  // An initializer list would copy whole subtrees.
  template <class... Arguments>
  static std::vector<Syntax> list_of(Arguments... arguments) {
    std::vector<Syntax> list;
    (list.push_back(std::move(arguments)), ...);
    return list;
  }
  template <class... Arguments>
  Syntax call(std::string_view function, Arguments... arguments) const {
    return node(Form::call, function, list_of(std::move(arguments)...));
  }
  Syntax negated_if(bool negated, Syntax test) const {
    return negated ? call("not", std::move(test)) : std::move(test);
  }

  std::string name() {
    if (peek().type != Token::Type::word && peek().type != Token::Type::quoted_name) expected("a name");
    return take().text;
  }

  // Such as `i32`, `decimal(10, 2)` or `text[]`.
  std::string type_name() {
    std::string type = name();
    if (sees("(")) {
      while (peek().type != Token::Type::end && !type.ends_with(')')) type += take().text;
    }
    while (sees("[") && sees("]", 1)) {
      at_ += 2;
      type += "[]";
    }
    return type;
  }

  std::vector<std::string> names() {
    if (!accept("(")) return {name()};
    std::vector<std::string> list{name()};
    while (accept(",")) list.push_back(name());
    expect(")");
    return list;
  }

  // The rest of a list whose `(` has been read.
  void arguments(std::vector<Syntax>& list) {
    if (accept(")")) return;
    do {
      list.push_back(accept("*") ? Syntax{Form::star} : expression());
    } while (accept(","));
    expect(")");
  }

  bool extend(Syntax& left, Level above) {
    for (const Infix& infix : infixes) {
      if (infix.level <= above || !accept(infix.spelling)) continue;
      Syntax right = expression(infix.level);
      left = call(infix.function, std::move(left), std::move(right));
      return true;
    }
    if (above < is_test && accept("is")) {
      const bool negated = accept("not");
      left = negated_if(negated, test_of(std::move(left)));
      return true;
    }
    const std::size_t keyword = sees("not") ? 1 : 0;
    if (above < membership && (sees("in", keyword) || sees("between", keyword))) {
      at_ += keyword;
      left = negated_if(keyword == 1, membership_of(std::move(left)));
      return true;
    }
    return false;
  }

  Syntax test_of(Syntax subject) {
    if (accept("null")) return call("is null", std::move(subject));
    if (sees("true") || sees("false")) return call("not", call("is distinct from", std::move(subject), primary()));
    if (!accept("distinct")) expected("`null`, `true`, `false` or `distinct from`");
    expect("from");
    return call("is distinct from", std::move(subject), expression(is_test));
  }

  Syntax membership_of(Syntax subject) {
    std::vector<Syntax> list = list_of(std::move(subject));
    if (accept("in")) {
      expect("(");
      arguments(list);
      return node(Form::call, "in", std::move(list));
    }
    expect("between");
    list.push_back(expression(membership));
    expect("and");
    list.push_back(expression(membership));
    return node(Form::call, "between", std::move(list));
  }

  Syntax prefixed() {
    if (accept("not")) return call("not", expression(negation));
    if (accept("-")) return call("negate", expression(sign));
    if (accept("+")) return expression(sign);
    Syntax value = primary();
    for (;;) {
      if (accept("::")) {
        value = node(Form::cast, type_name(), list_of(std::move(value)));
      } else if (accept("[")) {
        value = call("[]", std::move(value), expression());
        expect("]");
      } else {
        return value;
      }
    }
  }

  Syntax primary() {
    if (peek().type == Token::Type::number) return {Form::number, take().text};
    if (peek().type == Token::Type::string) return {Form::string, take().text};
    if (peek().type == Token::Type::quoted_name) return {Form::name, take().text};
    if (accept("(")) {
      Syntax inner = expression();
      expect(")");
      return inner;
    }
    const std::string word = to_lower(peek().text);
    if (peek().type != Token::Type::word || std::ranges::count(reserved, word) != 0) expected("a value");
    const std::string& as_written = take().text;
    if (word == "null") return {Form::null};
    if (word == "true" || word == "false") return {Form::boolean, word};
    if (word == "case") return case_of();
    if ((word == "date" || word == "timestamp") && peek().type == Token::Type::string) {
      return node(Form::cast, word, list_of(primary()));
    }
    return accept("(") ? call_of(word) : Syntax{Form::name, as_written};
  }

  Syntax call_of(const std::string& function) {
    if (function == "cast" || function == "try_cast") {
      std::vector<Syntax> subject = list_of(expression());
      expect("as");
      Syntax cast = node(function == "cast" ? Form::cast : Form::try_cast, type_name(), std::move(subject));
      expect(")");
      return cast;
    }
    if (function == "extract") {
      const std::string part = to_lower(name());
      expect("from");
      Syntax extracted = call(part, expression());
      expect(")");
      return extracted;
    }
    if (sees("distinct"))
      syntax_error(source_, peek().position, "aggregates do not take `distinct`", "aggregate twice");
    std::vector<Syntax> list;
    arguments(list);
    return node(Form::call, function, std::move(list));
  }

  Syntax case_of() {
    const std::optional<Syntax> subject = sees("when") ? std::nullopt : std::optional(expression());
    std::vector<Syntax> list;
    expect("when");
    do {
      list.push_back(subject ? call("=", *subject, expression()) : expression());
      expect("then");
      list.push_back(expression());
    } while (accept("when"));
    list.push_back(accept("else") ? expression() : Syntax{Form::null});
    expect("end");
    return node(Form::call, "case", std::move(list));
  }

  std::string_view source_;
  std::vector<Token> tokens_;
  std::size_t at_ = 0;
  std::size_t nesting_ = 0;
};

}  // namespace

Syntax parse_expression(std::string_view source) {
  Parser parser(source);
  return parser.at_end(parser.expression());
}

SelectItem parse_select_item(std::string_view source) {
  Parser parser(source);
  return parser.at_end(parser.select_item());
}

SortItem parse_sort_item(std::string_view source) {
  Parser parser(source);
  return parser.at_end(parser.sort_item());
}

}  // namespace graphynx
