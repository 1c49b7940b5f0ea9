#include "graph/step_kind.hpp"

#include <ranges>

namespace graphynx {
namespace {

template <class... Options>
std::vector<const StepForm*> forms_of(const std::variant<Options...>* /*any*/) {
  std::vector<const StepForm*> forms;
  for (const std::initializer_list<StepForm>& own : {Options::kind.forms...}) {
    for (const StepForm& form : own) forms.push_back(&form);
  }
  return forms;
}

}  // namespace

const std::vector<const StepForm*>& step_forms() {
  static const std::vector<const StepForm*> forms = forms_of(static_cast<const Step::Action*>(nullptr));
  return forms;
}

std::vector<std::string> split_keys(std::string_view keys) {
  std::vector<std::string> all;
  for (const auto key : std::views::split(keys, ' ')) all.emplace_back(key.begin(), key.end());
  return all;
}

std::string_view name_of(const Step::Action& action) {
  return std::visit([](const auto& own) { return own.kind.name_of != nullptr ? own.kind.name_of(own) : own.kind.name; },
                    action);
}

RowScope row_scope_of(const Step& step) {
  return std::visit([](const auto& own) { return own.kind.scope; }, step.action);
}

}  // namespace graphynx
