#include "graph/other_spellings.hpp"

#include "base/strings.hpp"
#include "graph/category_keys.hpp"

namespace graphynx {
namespace {

constexpr std::size_t date_size = 10;

std::vector<std::string> all_spellings(const std::string& word) {
  const std::size_t point = std::min(word.find('.'), word.size());
  const std::string whole = word.substr(0, point);
  if (word.find_first_not_of('0', point + 1) == std::string::npos && is_spelling_of(DType::i64, whole))
    return {whole, whole + ".0", whole + ".00"};
  if (to_lower(word) == "true") return {"true", "True", "TRUE"};
  if (to_lower(word) == "false") return {"false", "False", "FALSE"};

  const std::string day = word.substr(0, date_size);
  if (day.size() != date_size || !is_spelling_of(DType::date, day)) return {};
  if (word.size() > date_size && word[date_size] != ' ' && word[date_size] != 'T') return {};
  const std::string clock = word.size() > date_size ? word.substr(date_size + 1) : "00:00:00";
  std::vector<std::string> spellings{day + "T" + clock, day + " " + clock};
  if (clock == "00:00:00") spellings.push_back(day);
  return spellings;
}

}  // namespace

std::vector<std::string> other_spellings(const std::string& word) {
  std::vector<std::string> spellings = all_spellings(word);
  std::erase(spellings, word);
  return spellings;
}

}  // namespace graphynx
