#include <ranges>

#include "graph/steps/support.hpp"

// `derive`: adds or replaces columns. Many other steps use its node, `Project`, for what they compute.
namespace graphynx {
namespace {

Step::Action parse_derive(const Item& step, const StepContext& /*context*/) { return DeriveStep{step.pairs()}; }

void bind_step(StepBinder& binder, const DeriveStep& step) {
  binder.add_node(binder.flow(), binder.define_columns(step.columns));
}

NodeTraits traits_of(const Project& /*project*/) { return row_by_row; }

void visit_parts(Project& project, NodeVisitor& visitor) {
  visitor.expressions(project.definitions, &Definition::value);
  visitor.all_defined(project.definitions);
}

TextLines describe_node(const Project& project, const NodeText& text) {
  TextLines lines;
  for (const Definition& each : project.definitions)
    lines.push_back(text.typed(each.column) + " = " + to_string(*each.value));
  return lines;
}

bool trim_node(Project& project, const ColumnSet& needed) {
  // A definition may be needed only by a later one of the same node.
  ColumnSet needed_within;
  const auto is_unused = [&](const Definition& each) {
    return !needed.contains(each.column) && !needed_within.contains(each.column);
  };
  for (const Definition& each : std::views::reverse(project.definitions)) {
    if (!is_unused(each)) for_each_column(*each.value, [&](const Expr& used) { needed_within.insert(used.column); });
  }
  std::erase_if(project.definitions, is_unused);
  return true;
}

std::string identity_of(const Project& /*project*/) { return {}; }

void lower_rows(const Project& project, RowLowering& rows) {
  for (const Definition& each : project.definitions) rows.define(each.column, rows.lower(*each.value));
}

}  // namespace

constinit const StepKind<DeriveStep> DeriveStep::kind{
    .name = "derive",
    .forms = {{.name = "derive",
               .parse = parse_derive,
               .takes = "`name: expression` pairs. Each adds or replaces a column, and sees those before it"}},
    .bind = bind_step,
    .scope = RowScope::none,
};

constinit const NodeKind<Project> Project::kind{
    .name = "project",
    .traits = traits_of,
    .visit = visit_parts,
    .describe = describe_node,
    .trim = trim_node,
    .identity = identity_of,
    .lower = lower_rows,
};

Flow Flow::derive(NamedList columns) const {
  return {builder_, builder_->add(DeriveStep{std::move(columns)}, {step_})};
}

Flow Flow::derive(std::string name, std::string expression) const {
  return derive(NamedList{{std::move(name), std::move(expression)}});
}

}  // namespace graphynx
