#include "graph/steps/support.hpp"

// `explode`: gives a row for each element of a list.
namespace graphynx {
namespace {

Step::Action parse_explode(const Item& step, const StepContext& /*context*/) {
  const Item* empty = step.find("empty");
  return ExplodeStep{step.or_at("column").text(), empty == nullptr || empty->choice({"keep", "drop"}) == "keep"};
}

void bind_step(StepBinder& binder, const ExplodeStep& step) {
  const ExprPtr list = binder.column(step.column);
  if (list->type != DType::list)
    throw PipelineError(describe_typed(*list) + " is not a list", "make one of text with `string_split`");
  const std::string name = binder.flow().columns.find(step.column)->name;
  const ColumnId element = binder.new_column(name, TensorType::column(list->type.element()));
  binder.flow().columns.add_or_replace(name, element);
  binder.add_node(binder.flow(), Explode{list, element, step.keeps_empty});
}

NodeTraits traits_of(const Explode& /*explode*/) {
  return {.execution = NodeExecution::fused,
          .rows = NodeRows::repeated,
          .in_parts = InParts::independent,
          .commutes_with_filters = true};
}

void visit_parts(Explode& explode, NodeVisitor& visitor) {
  visitor.expression(explode.list);
  visitor.defined(explode.column);
}

TextLines describe_node(const Explode& explode, const NodeText& text) { return {text.typed(explode.column)}; }

void lower_rows(const Explode& explode, RowLowering& rows) {
  Assembler& code = rows.code();
  const Lowered given = rows.lower(*explode.list);
  const Value list = code.select(given.valid, given.value, code.constant(Kind::text, {}));
  const Value repeats =
      code.apply(Op::greatest, {code.apply(Op::list_size, {list}), code.integer(explode.keeps_empty ? 1 : 0)});
  const Value place = code.apply(Op::add, {code.perform({Code::expand, Kind::i64, {repeats}}), code.integer(1)});
  rows.define(explode.column,
              {list_element(code, list, place, explode.list->type.element()), code.apply(Op::list_has, {list, place})});
}

}  // namespace

constinit const StepKind<ExplodeStep> ExplodeStep::kind{
    .name = "explode",
    .forms = {{.name = "explode",
               .parse = parse_explode,
               .keys = "column empty",
               .takes = "A list column, or `column` and `empty`. Each element gets a row. No elements give a null, or "
                        "with `empty: drop` no row"}},
    .bind = bind_step,
    .scope = RowScope::none,
};

constinit const NodeKind<Explode> Explode::kind{
    .name = "explode",
    .traits = traits_of,
    .visit = visit_parts,
    .describe = describe_node,
    .lower = lower_rows,
};

Flow Flow::explode(std::string column, bool keep_empty) const {
  return {builder_, builder_->add(ExplodeStep{std::move(column), keep_empty}, {step_})};
}

}  // namespace graphynx
