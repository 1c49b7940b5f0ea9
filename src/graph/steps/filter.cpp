#include "expr/conjuncts.hpp"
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

// Roughly what a condition costs a row. Each class costs several times the one before.
enum class ConditionCost : u8 { numbers, text_comparison, text_search, host_call };

ConditionCost cost_of(const ExprFacts& facts) {
  if (facts.needs_host) return ConditionCost::host_call;
  ConditionCost cost = ConditionCost::numbers;
  for (const u32 index : facts.primitives) {
    const Primitive& primitive = primitives()[index];
    if (primitive.arguments[0] != Kind::text) continue;
    const bool compares = primitive.op == Op::equal || primitive.op == Op::less || primitive.op == Op::at_most;
    cost = std::max(cost, compares ? ConditionCost::text_comparison : ConditionCost::text_search);
  }
  return cost;
}

// The lists of conjuncts by which rows are dropped in turn, the cheapest first, so that the costly ones see few rows.
// Neighbouring cheap conjuncts on one column go together. Another column is then loaded only for the rows that are
// left.
std::vector<std::vector<ExprPtr>> rounds_of(const ExprPtr& condition) {
  const std::vector<ExprPtr> conjuncts = conjuncts_of(condition);
  if (conjuncts.size() == 1) return {{condition}};
  std::map<ConditionCost, std::vector<ExprPtr>> by_cost;
  for (const ExprPtr& conjunct : conjuncts) {
    const ExprFacts facts = facts_of(*conjunct);
    // Which rows are bad depends on the order as it is written.
    if (facts.can_fault) return {{condition}};
    by_cost[cost_of(facts)].push_back(conjunct);
  }
  std::vector<std::vector<ExprPtr>> rounds;
  // Each round may move the rows.
  constexpr std::size_t most_cheap_rounds = 8;
  const auto column_of = [](const ExprPtr& conjunct) {
    const Expr* const column = first_column(*conjunct);
    return column != nullptr ? std::optional(column->column) : std::nullopt;
  };
  for (const auto& [cost, alike] : by_cost) {
    for (const ExprPtr& conjunct : alike) {
      const bool joins = cost < ConditionCost::text_search && &conjunct != alike.data() &&
                         (rounds.size() >= most_cheap_rounds || column_of(conjunct) == column_of(rounds.back().back()));
      (joins ? rounds.back() : rounds.emplace_back()).push_back(conjunct);
    }
  }
  return rounds;
}

void lower_rows(const Filter& filter, RowLowering& rows) {
  Assembler& code = rows.code();
  for (const std::vector<ExprPtr>& round : rounds_of(filter.condition)) {
    // A filter need not tell null from false, so this takes fewer instructions than `and` does.
    Value holds = code.flag(true);
    for (const ExprPtr& conjunct : round) {
      const Lowered own = rows.lower(*conjunct);
      holds = code.both(holds, code.both(own.valid, own.value));
    }
    rows.keep(holds);
  }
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
