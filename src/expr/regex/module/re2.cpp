#include <re2/re2.h>

#include <stdexcept>

#include "expr/regex/module.hpp"

namespace graphynx::regex {
namespace {

RE2::Options options_named(const std::string& letters) {
  RE2::Options options;
  options.set_log_errors(false);
  for (const char letter : letters) {
    if (letter == 'c' || letter == 'i') options.set_case_sensitive(letter == 'c');
    if (letter == 'l') options.set_literal(true);
    if (letter == 's') options.set_dot_nl(true);
    if (std::string_view("cilsg").find(letter) == std::string_view::npos)
      throw std::invalid_argument("the options are c, i, l, s and g");
  }
  return options;
}

class Compiled final : public Matcher {
 public:
  Compiled(const std::string& source, const std::string& options) : re_(source, options_named(options)) {
    if (!re_.ok()) throw std::invalid_argument(re_.error());
  }

  std::size_t groups() const override { return re_.NumberOfCapturingGroups(); }
  bool match(std::string_view text, std::size_t from, bool is_whole, std::span<std::string_view> found) const override {
    return re_.Match(text, from, text.size(), is_whole ? RE2::ANCHOR_BOTH : RE2::UNANCHORED, found.data(),
                     static_cast<int>(found.size()));
  }
  std::string what_is_wrong_with(std::string_view replacement) const override {
    std::string problem;
    re_.CheckRewriteString(replacement, &problem);
    return problem;
  }

 private:
  RE2 re_;
};

std::unique_ptr<Matcher> compile(const std::string& source, const std::string& options) {
  return std::make_unique<Compiled>(source, options);
}

}  // namespace
}  // namespace graphynx::regex

extern "C" [[gnu::visibility("default")]] graphynx::regex::Compile graphynx_regex_module() {
  return graphynx::regex::compile;
}
