#include "graph/group_scope.hpp"
#include "graph/steps/support.hpp"

// `expect`: rules that rows, or a whole table, must keep.
namespace graphynx {
namespace {

Step::Action parse_expect(const Item& step, const StepContext& /*context*/) {
  ExpectOptions options;
  for (const Item& entry : step.entries()) {
    if (entry.key == "rows") options.rows = entry.pairs();
    if (entry.key == "table") options.table = entry.pairs();
    if (entry.key == "unique") options.unique = entry.texts();
    if (entry.key == "max_rejected") options.max_rejected = entry.number();
  }
  return ExpectStep{std::move(options)};
}

// Table rules are checked on groups, where a fault stops the run and names its group.
void add_table_rules(StepBinder& binder, const std::vector<std::string>& by, const NamedList& rules) {
  StepBinder::GroupScope groups(binder, by);
  Expect expect;
  for (const auto& [name, text] : rules) {
    expect.rules.push_back({name, binder.as_condition(bind_expression(parse_expression(text), groups))});
  }
  BoundFlow side{binder.flow().node, {}};
  groups.finish(side, NodeRole::aside);
  binder.add_node(side, std::move(expect), NodeRole::aside);
}

void bind_step(StepBinder& binder, const ExpectStep& step) {
  const ExpectOptions& options = step.options;
  if (options.rows.empty() && options.table.empty() && options.unique.empty() && !options.max_rejected)
    throw PipelineError("it has no rules", "give `rows`, `table`, `unique` or `max_rejected`");
  if (options.max_rejected && !(*options.max_rejected >= 0 && *options.max_rejected <= 1))
    throw PipelineError("`max_rejected` is a share from 0 to 1");
  Expect expect{{}, options.max_rejected};
  for (const auto& [pattern, text] : options.rows) {
    for (const auto& [name, syntax] : binder.expand_template(pattern, text)) {
      expect.rules.push_back({name, binder.as_condition(bind_expression(syntax, binder))});
    }
  }
  binder.add_node(binder.flow(), std::move(expect));
  if (!options.table.empty()) add_table_rules(binder, {}, options.table);
  if (!options.unique.empty()) add_table_rules(binder, options.unique, {{"unique", "count(*) = 1"}});
}

NodeTraits traits_of(const Expect& /*expect*/) {
  return {.execution = NodeExecution::fused,
          .rows = NodeRows::kept,
          .in_parts = InParts::independent,
          .is_sink = true,
          .can_fault = true};
}

void visit_parts(Expect& expect, NodeVisitor& visitor) { visitor.expressions(expect.rules, &Expect::Rule::condition); }

TextLines describe_node(const Expect& expect, const NodeText& /*text*/) {
  TextLines lines;
  for (const Expect::Rule& rule : expect.rules) lines.push_back(rule.name + ": " + to_string(*rule.condition));
  return lines;
}

void lower_rows(const Expect& expect, RowLowering& rows) {
  // A message shows the values of up to two columns of the rule, if they are not null.
  for (const Expect::Rule& rule : expect.rules) {
    const Lowered holds = rows.lower(*rule.condition);
    const Value is_broken = rows.code().invert(rows.code().both(holds.valid, holds.value));
    Fault fault_with_values{"", "correct the data, or the rule"};
    std::vector<Value> shown;
    Value has_values = rows.code().flag(true);
    for_each_column(*rule.condition, [&](const Expr& used) {
      const Lowered value = rows.column(used);
      if (shown.size() == 2 || std::ranges::count(shown, value.value) != 0) return;
      fault_with_values.problem += (shown.empty() ? "" : " and ") + to_string(used) + " is {}";
      fault_with_values.shown_types.push_back(used.type);
      shown.push_back(value.value);
      has_values = rows.code().both(has_values, value.valid);
    });
    const Fault plain{"this breaks the rule " + quote(rule.name), fault_with_values.hint};
    fault_with_values.problem += ", which breaks the rule " + quote(rule.name);
    if (!shown.empty())
      rows.fault(rows.code().both(is_broken, has_values), *rule.condition, std::move(fault_with_values), shown);
    rows.fault(is_broken, *rule.condition, plain, {});
  }
}

}  // namespace

constinit const StepKind<ExpectStep> ExpectStep::kind{
    .name = "expect",
    .forms = {{.name = "expect", .parse = parse_expect, .keys = "rows table unique max_rejected"}},
    .bind = bind_step,
    .scope = RowScope::none,
};

constinit const NodeKind<Expect> Expect::kind{
    .name = "expect",
    .traits = traits_of,
    .visit = visit_parts,
    .describe = describe_node,
    .lower = lower_rows,
};

Flow Flow::expect(ExpectOptions options) const {
  return {builder_, builder_->add(ExpectStep{std::move(options)}, {step_})};
}

}  // namespace graphynx
