#include "expr/expr.hpp"

#include "core/spelling.hpp"
#include "core/strings.hpp"
#include "expr/catalog.hpp"

namespace graphynx {
namespace {

std::string literal_to_string(const Expr& literal, bool by_id) {
  if (by_id) {
    const Scalar value = literal.value.value_or(Scalar{});
    return literal.type.name() + (literal.value ? ":" : ":null") + std::to_string(value.word) + ":" +
           std::to_string(value.text.size()) + ":" + value.text;
  }
  if (!literal.value) return "null";
  const std::string spelt = describe(literal.type, *literal.value);
  if (literal.type == DType::text) return "'" + spelt.substr(1, spelt.size() - 2) + "'";
  return literal.type.is_temporal() ? "'" + spelt + "'" : spelt;
}

bool is_operator(const Expr& expr) {
  return expr.form == Expr::Form::call && expr.function->notation == Notation::infix;
}

std::string call_to_string(const Expr& call, bool by_id) {
  std::string name(call.function->name);
  // Two kernels may share a name.
  if (by_id && call.function->notation == Notation::traced)
    name = "@" + std::to_string(reinterpret_cast<std::uintptr_t>(call.function));
  std::vector<std::string> parts;
  for (const ExprPtr& argument : call.arguments) {
    const bool is_hidden = !by_id && argument->function == &implicit_cast_function();
    const Expr& shown = is_hidden ? *argument->arguments[0] : *argument;
    const std::string text = to_string(shown, by_id);
    parts.push_back(is_operator(call) && is_operator(shown) ? "(" + text + ")" : text);
  }
  if (call.function->notation == Notation::cast) return name + "(" + parts[0] + " as " + call.type.name() + ")";
  if (!is_operator(call)) return name + "(" + join(parts, ", ") + ")";
  return parts.size() == 1 ? parts[0] + " " + name : join(parts, " " + name + " ");
}

}  // namespace

ExprPtr make_literal(DType type, std::optional<Scalar> value) {
  return std::make_shared<Expr>(Expr{.type = std::move(type), .value = std::move(value)});
}

ExprPtr make_column(ColumnId column, std::string name, DType type, std::size_t width) {
  return std::make_shared<Expr>(Expr{
      .form = Expr::Form::column, .type = std::move(type), .column = column, .name = std::move(name), .width = width});
}

ExprPtr make_element(const Expr& tensor, u32 element) {
  auto one = std::make_shared<Expr>(tensor);
  one->element = element;
  one->width = 1;
  return one;
}

ExprPtr make_call(const Function& function, DType type, std::vector<ExprPtr> arguments) {
  return std::make_shared<Expr>(Expr{
      .form = Expr::Form::call, .type = std::move(type), .function = &function, .arguments = std::move(arguments)});
}

std::string to_string(const Expr& expr, bool by_id) {
  if (expr.form == Expr::Form::literal) return literal_to_string(expr, by_id);
  if (expr.form == Expr::Form::call) return call_to_string(expr, by_id);
  const std::string name = by_id ? "#" + std::to_string(expr.column) : expr.name;
  return expr.element ? name + "[" + std::to_string(*expr.element + 1) + "]" : name;
}

void for_each_column(const Expr& expr, const std::function<void(const Expr&)>& visit) {
  if (expr.form == Expr::Form::column) visit(expr);
  for (const ExprPtr& argument : expr.arguments) for_each_column(*argument, visit);
}

ExprPtr rewrite(const ExprPtr& expr, const std::function<ExprPtr(const ExprPtr&)>& change) {
  std::vector<ExprPtr> arguments;
  arguments.reserve(expr->arguments.size());
  for (const ExprPtr& argument : expr->arguments) arguments.push_back(rewrite(argument, change));
  if (arguments == expr->arguments) return change(expr);
  const ExprPtr rebuilt = make_call(*expr->function, expr->type, std::move(arguments));
  return change(rebuilt);
}

}  // namespace graphynx
