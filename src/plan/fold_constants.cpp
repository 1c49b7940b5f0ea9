#include <algorithm>

#include "expr/lowering.hpp"
#include "plan/passes.hpp"

namespace graphynx {
namespace {

// A call that would fault is left alone, to fault in the rows that reach it.
ExprPtr fold(const ExprPtr& expr) {
  const auto is_literal = [](const ExprPtr& argument) { return argument->form == Expr::Form::literal; };
  if (expr->form != Expr::Form::call || !std::ranges::all_of(expr->arguments, is_literal)) return expr;
  const ExprPtr constant = facts_of(*expr).constant;
  return constant ? constant : expr;
}

}  // namespace

void fold_constants(TypedGraph& graph) {
  for (Node& node : graph.nodes) {
    for_each_expression(node, [](ExprPtr& expr) { expr = rewrite(expr, fold); });
  }
}

}  // namespace graphynx
