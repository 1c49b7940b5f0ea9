#include "graph/steps/support.hpp"

// `filter`: keeps the rows in which a condition is true.
namespace graphynx {
namespace {

Step::Action parse_filter(const Item& step, const StepContext& /*context*/) { return FilterStep{step.text()}; }

void bind_step(StepBinder& binder, const FilterStep& step) {
  binder.allow_windows();
  Filter filter{binder.as_condition(bind_expression(parse_expression(step.condition), binder))};
  binder.add_node(binder.flow(), std::move(filter));
}

NodeTraits traits_of(const Filter& /*filter*/) {
  return {.execution = NodeExecution::fused,
          .rows = NodeRows::picked,
          .in_parts = InParts::independent,
          .commutes_with_filters = true};
}

void visit_parts(Filter& filter, NodeVisitor& visitor) { visitor.expression(filter.condition); }

TextLines describe_node(const Filter& filter, const NodeText& /*text*/) { return {to_string(*filter.condition)}; }

std::string identity_of(const Filter& /*filter*/) { return {}; }

void lower_rows(const Filter& filter, RowLowering& rows) {
  const Lowered condition = rows.lower(*filter.condition);
  rows.keep(rows.code().both(condition.valid, condition.value));
}

}  // namespace

constinit const StepKind<FilterStep> FilterStep::kind{
    .name = "filter",
    .forms = {{.name = "filter",
               .parse = parse_filter,
               .takes = "A condition. A row stays if it is true, and not if it is false or null"}},
    .bind = bind_step,
    .scope = RowScope::none,
};

constinit const NodeKind<Filter> Filter::kind{
    .name = "filter",
    .traits = traits_of,
    .visit = visit_parts,
    .describe = describe_node,
    .identity = identity_of,
    .lower = lower_rows,
};

Flow Flow::filter(std::string condition) const {
  return {builder_, builder_->add(FilterStep{std::move(condition)}, {step_})};
}

}  // namespace graphynx
