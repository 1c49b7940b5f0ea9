#include "base/portable.hpp"
#include "expr/regex/terms.hpp"

// What a pattern's literals tell about its matches.
namespace graphynx::regex {
namespace {

// The terms that a match passes through in turn, with sequences and groups opened.
void flatten(const Term& term, std::vector<const Term*>& terms) {
  if (term.kind != Term::Kind::sequence && term.kind != Term::Kind::group) return terms.push_back(&term);
  for (const Term& part : term.parts) flatten(part, terms);
}

std::vector<const Term*> flattened(const Term& pattern) {
  std::vector<const Term*> terms;
  flatten(pattern, terms);
  return terms;
}

// Returns false unless the term is one fixed character.
bool append_literal(const Term& term, std::string& text) {
  if (term.codes.size() != 1 || term.codes[0].first != term.codes[0].last) return false;
  u8 bytes[4];
  text += as_view(gx_text(bytes, gx_put_code(bytes, term.codes[0].first)));
  return true;
}

}  // namespace

std::optional<PlainText> plain_text_of(const Term& pattern) {
  const std::vector<const Term*> terms = flattened(pattern);
  PlainText plain;
  for (const Term* term : terms) {
    if (term == terms.front() && term->kind == Term::Kind::text_start) {
      plain.is_at_start = true;
    } else if (term == terms.back() && term->kind == Term::Kind::text_end) {
      plain.is_at_end = true;
    } else if (!append_literal(*term, plain.text)) {
      return {};
    }
  }
  return plain;
}

std::string required_text_of(const Term& pattern) {
  std::string longest;
  std::string run;
  for (const Term* term : flattened(pattern)) {
    const bool is_literal = append_literal(*term, run);
    if (!is_literal) run = term->kind == Term::Kind::repeat && term->least != 0 ? required_text_of(term->parts[0]) : "";
    if (run.size() > longest.size()) longest = run;
    if (!is_literal) run.clear();
  }
  return longest;
}

bool is_anchored_at_start(const Term& pattern) {
  const std::vector<const Term*> terms = flattened(pattern);
  return !terms.empty() && terms[0]->kind == Term::Kind::text_start;
}

}  // namespace graphynx::regex
