#include "graph/steps/support.hpp"

// `sort`: orders rows by keys. Equal rows keep their order.
namespace graphynx {
namespace {

Step::Action parse_sort(const Item& step, const StepContext& /*context*/) { return SortStep{step.texts()}; }

void bind_step(StepBinder& binder, const SortStep& step) {
  Project project;
  Sort sort;
  for (const std::string& text : step.keys) {
    const SortItem item = parse_sort_item(binder.with_name_quoted(text));
    for (const StepBinder::NamedValue& key : binder.expand(item.key)) {
      StepBinder::require_key(key);
      const ColumnId column = binder.column_for(key.name, as_sort_key(key.value, binder), project);
      sort.keys.push_back({binder.reference({key.name, column}), item.descending, item.nulls_first});
    }
  }
  if (sort.keys.empty()) throw PipelineError("it has nothing to sort by", "list at least one column");
  binder.add_helper(binder.flow(), std::move(project));
  binder.add_node(binder.flow(), std::move(sort));
}

NodeTraits traits_of(const Sort& sort) {
  return {.execution = NodeExecution::blocking,
          .rows = sort.limit ? NodeRows::picked : NodeRows::kept,
          .in_parts = sort.limit ? InParts::merged : InParts::refused,
          .commutes_with_filters = !sort.limit,
          .refusal = "a sort with no `limit` after it needs its rows shuffled"};
}

void visit_parts(Sort& sort, NodeVisitor& visitor) { visitor.expressions(sort.keys, &Sort::Key::column); }

TextLines describe_node(const Sort& sort, const NodeText& /*text*/) {
  return {"by " + NodeText::listed(sort.keys) + (sort.limit ? fmt::format(", keeping the first {}", *sort.limit) : "")};
}

std::string identity_of(const Sort& sort) {
  std::string identity;
  for (const Sort::Key& key : sort.keys) identity += fmt::format(" {} {}", key.descending, key.nulls_first);
  return identity;
}

}  // namespace

constinit const StepKind<SortStep> SortStep::kind{
    .name = "sort",
    .forms = {{.name = "sort", .parse = parse_sort, .takes = "Expressions, each optionally `desc` and `nulls first`"}},
    .bind = bind_step,
    .scope = RowScope::order,
};

constinit const NodeKind<Sort> Sort::kind{
    .name = "sort",
    .traits = traits_of,
    .visit = visit_parts,
    .describe = describe_node,
    .identity = identity_of,
};

Flow Flow::sort(std::vector<std::string> keys) const {
  return {builder_, builder_->add(SortStep{std::move(keys)}, {step_})};
}

}  // namespace graphynx
