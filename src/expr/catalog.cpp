#include "expr/catalog.hpp"

#include <map>

namespace graphynx {
namespace {

constexpr std::pair<std::string_view, std::string_view> synonyms[] = {
    {"power", "pow"},     {"ceiling", "ceil"},  {"log", "log10"},        {"ifnull", "coalesce"}, {"if", "case"},
    {"mod", "%"},         {"len", "length"},    {"substr", "substring"}, {"ucase", "upper"},     {"lcase", "lower"},
    {"dow", "dayofweek"}, {"doy", "dayofyear"}, {"dayofmonth", "day"},
};

const std::map<std::string_view, const Function*>& functions_by_name() {
  static const auto by_name = [] {
    std::map<std::string_view, const Function*> all;
    for (const auto part : {arithmetic_functions(), math_functions(), logic_functions(), text_functions(),
                            date_functions(), list_functions()}) {
      for (const Function& function : part) all[function.name] = &function;
    }
    for (const auto& [synonym, name] : synonyms) all[synonym] = all.at(name);
    return all;
  }();
  return by_name;
}

}  // namespace

const Function* find_function(std::string_view name) {
  const auto found = functions_by_name().find(name);
  return found == functions_by_name().end() ? nullptr : found->second;
}

std::vector<std::string> function_names() {
  std::vector<std::string> names;
  for (const auto& [name, function] : functions_by_name()) {
    if (function->notation == Notation::call) names.emplace_back(name);
  }
  return names;
}

}  // namespace graphynx
