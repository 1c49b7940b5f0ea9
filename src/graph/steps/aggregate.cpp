#include "graph/group_scope.hpp"
#include "graph/steps/support.hpp"

// `aggregate`: gives a row for each group. graph/group_scope.hpp turns its calls into the two kinds of node here.
namespace graphynx {
namespace {

Step::Action parse_aggregate(const Item& step, const StepContext& /*context*/) {
  const Item* values = step.find("values");
  if (step.find("by") == nullptr && values == nullptr) throw step.error("\"aggregate\" needs `by`, `values` or both");
  return AggregateStep{step.texts_at("by"), values != nullptr ? values->pairs() : NamedList()};
}

void bind_step(StepBinder& binder, const AggregateStep& step) {
  StepBinder::GroupScope groups(binder, step.by);
  Project afterwards;
  for (const auto& [pattern, text] : step.values) {
    for (const auto& [name, syntax] : binder.expand_template(pattern, text))
      groups.columns.add(name, binder.column_for(name, bind_expression(syntax, groups), afterwards));
  }
  if (groups.columns.entries().empty()) throw PipelineError("it has neither `by` nor `values`", "give at least one");
  groups.finish(binder.flow(), NodeRole::main);
  binder.flow().columns = std::move(groups.columns);
  binder.add_helper(binder.flow(), std::move(afterwards));
}

NodeTraits traits_of(const Aggregate& /*aggregate*/) {
  return {.execution = NodeExecution::fused, .rows = NodeRows::grouped, .in_parts = InParts::merged};
}

void visit_parts(Aggregate& aggregate, NodeVisitor& visitor) {
  visitor.expressions(aggregate.keys, &Definition::value);
  visitor.expressions(aggregate.measures, &Aggregate::Measure::value);
  for (Aggregate::Measure& measure : aggregate.measures) {
    if (measure.second) visitor.expression(measure.second);
  }
  visitor.all_defined(aggregate.keys);
  visitor.all_defined(aggregate.measures);
}

TextLines describe_node(const Aggregate& aggregate, const NodeText& text) {
  TextLines lines{"by " + text.all_typed(aggregate.keys)};
  for (const Aggregate::Measure& each : aggregate.measures) lines.push_back(text.typed(each.column));
  return lines;
}

bool trim_node(Aggregate& aggregate, const ColumnSet& needed) {
  erase_unneeded(aggregate.measures, needed);
  return true;
}

std::string identity_of(const Aggregate& aggregate) {
  std::string identity;
  for (const Aggregate::Measure& measure : aggregate.measures)
    identity += fmt::format(" {} {}", static_cast<int>(measure.reduction), measure.skips_nulls);
  return identity;
}

NodeTraits traits_of(const Quantiles& /*quantiles*/) {
  return {.execution = NodeExecution::blocking, .rows = NodeRows::grouped, .in_parts = InParts::merged};
}

void visit_parts(Quantiles& quantiles, NodeVisitor& visitor) {
  visitor.expressions(quantiles.keys, &Definition::value);
  visitor.expression(quantiles.value);
  visitor.all_defined(quantiles.keys);
  visitor.all_defined(quantiles.measures);
}

TextLines describe_node(const Quantiles& quantiles, const NodeText& text) {
  return {"by " + text.all_typed(quantiles.keys), text.all_typed(quantiles.measures)};
}

}  // namespace

constinit const StepKind<AggregateStep> AggregateStep::kind{
    .name = "aggregate",
    .forms = {{.name = "aggregate", .parse = parse_aggregate, .keys = "by values"}},
    .bind = bind_step,
    .scope = RowScope::group,
};

constinit const NodeKind<Aggregate> Aggregate::kind{
    .name = "aggregate",
    .traits = traits_of,
    .visit = visit_parts,
    .describe = describe_node,
    .trim = trim_node,
    .identity = identity_of,
};

constinit const NodeKind<Quantiles> Quantiles::kind{
    .name = "quantiles",
    .traits = traits_of,
    .visit = visit_parts,
    .describe = describe_node,
};

Flow Flow::aggregate(std::vector<std::string> by, NamedList values) const {
  return {builder_, builder_->add(AggregateStep{std::move(by), std::move(values)}, {step_})};
}

}  // namespace graphynx
