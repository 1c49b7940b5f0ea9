#include "expr/conjuncts.hpp"

#include "expr/catalog.hpp"

namespace graphynx {
namespace {

const Function& and_function() {
  static const Function& function = *find_function("and");
  return function;
}

void add_conjuncts(const ExprPtr& condition, std::vector<ExprPtr>& conjuncts) {
  if (condition->function != &and_function()) return conjuncts.push_back(condition);
  for (const ExprPtr& argument : condition->arguments) add_conjuncts(argument, conjuncts);
}

}  // namespace

std::vector<ExprPtr> conjuncts_of(const ExprPtr& condition) {
  std::vector<ExprPtr> conjuncts;
  add_conjuncts(condition, conjuncts);
  return conjuncts;
}

ExprPtr conjunction_of(std::span<const ExprPtr> conjuncts) {
  if (conjuncts.size() == 1) return conjuncts[0];
  // A chain reads best, but one of thousands would be too deep to walk.
  constexpr std::size_t longest_chain = 16;
  const std::size_t left = conjuncts.size() <= longest_chain ? conjuncts.size() - 1 : conjuncts.size() / 2;
  return make_call(and_function(), DType::boolean,
                   {conjunction_of(conjuncts.first(left)), conjunction_of(conjuncts.subspan(left))});
}

}  // namespace graphynx
