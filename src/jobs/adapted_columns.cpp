#include "jobs/adapted_columns.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/portable.hpp"
#include "expr/typing.hpp"

namespace graphynx {
namespace {

using CallVisitor = std::function<void(const Node& node, const Expr& call, const Expr* parent)>;

void for_each_call(const TypedGraph& graph, const CallVisitor& visit) {
  const auto descend = [&](const auto& self, const Node& node, const Expr& expr, const Expr* parent) -> void {
    if (expr.form == Expr::Form::call) visit(node, expr, parent);
    for (const ExprPtr& argument : expr.arguments) self(self, node, *argument, &expr);
  };
  for (const Node& node : graph.nodes)
    for_each_expression(node, [&](const ExprPtr& expr) { descend(descend, node, *expr, nullptr); });
}

// Empty unless it is a cast from text, or a parser that the binder puts in the place of one.
std::string parsing_key(const Node& node, const Expr& call) {
  const bool is_parser = call.function->notation == Notation::cast || find_function(call.function->name) == nullptr;
  if (!is_parser || call.arguments.empty() || call.arguments[0]->type != DType::text || call.type == DType::text)
    return {};
  const Expr* column = first_column(call);
  return column == nullptr ? ""
                           : fmt::format("{} {} {} {}", node.step, call.function->name, call.type.name(), column->name);
}

}  // namespace

std::set<ColumnId> columns_that_meet_text(const TypedGraph& graph) {
  std::set<ColumnId> columns;
  for_each_call(graph, [&](const Node& /*node*/, const Expr& call, const Expr* parent) {
    const Use use = parent != nullptr ? parent->function->typing.use : Use::match;
    if (call.function == &implicit_cast_function() && call.type == DType::text &&
        call.arguments[0]->is_whole_column() && (use == Use::merge || use == Use::match))
      columns.insert(call.arguments[0]->column);
  });
  return columns;
}

std::set<ColumnId> columns_that_may_drop_null_words(const TypedGraph& graph) {
  std::set<ColumnId> columns;
  std::set<ColumnId> compared_with_null_words;
  const auto is_null_word = [](const ExprPtr& value) {
    return is_text_literal(value) && gx_spells_null(as_text(value->value->text));
  };
  for_each_call(graph, [&](const Node& /*node*/, const Expr& call, const Expr* /*parent*/) {
    const bool looks_for_one =
        call.function->typing.use != Use::merge && std::ranges::any_of(call.arguments, is_null_word);
    if (looks_for_one)
      for_each_column(call, [&](const Expr& column) { compared_with_null_words.insert(column.column); });
    for (const ExprPtr& argument : call.arguments) {
      if (argument->is_whole_column()) columns.insert(argument->column);
    }
  });
  for (const ColumnId column : compared_with_null_words) columns.erase(column);
  return columns;
}

void require_same_parsing(const TypedGraph& guessed, const TypedGraph& fixed) {
  std::set<std::string> kept{""};
  for_each_call(fixed, [&](const Node& node, const Expr& call, const Expr*) { kept.insert(parsing_key(node, call)); });
  for_each_call(guessed, [&](const Node& node, const Expr& call, const Expr*) {
    if (kept.contains(parsing_key(node, call))) return;
    const std::string& name = first_column(call)->name;
    throw PipelineError(
        fmt::format("{}: the column {} is text that this step reads as {}, and a fit can fix only one type",
                    node.label.describe(), quote(name), call.type.name()),
        fmt::format("declare it in the read step, as in `types: {{{}: {}}}`, or as text", name, call.type.name()));
  });
}

}  // namespace graphynx
