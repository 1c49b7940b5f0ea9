#include "graph/steps/support.hpp"

// `limit`: keeps rows by their place. `sample` uses its node, `Slice`, too.
namespace graphynx {
namespace {

Step::Action parse_limit(const Item& step, const StepContext& /*context*/) {
  const Item* offset = step.find("offset");
  return LimitStep{step.or_at("rows").count(0), offset != nullptr ? offset->count(0) : 0};
}

void bind_step(StepBinder& binder, const LimitStep& step) {
  binder.add_node(binder.flow(), Slice{step.offset, step.rows});
}

NodeTraits traits_of(const Slice& slice) {
  return {.execution = NodeExecution::blocking,
          .rows = NodeRows::picked,
          .in_parts = slice.seed ? InParts::refused : InParts::merged,
          .belongs_on_host = true,
          .refusal = "a sample goes by each row's place in the whole input",
          .remedy = "use a filter such as `hash(id, 7) % 100 < 5`"};
}

void visit_parts(Slice& /*slice*/, NodeVisitor& /*visitor*/) {}

TextLines describe_node(const Slice& slice, const NodeText& /*text*/) {
  if (slice.fraction) return {fmt::format("each row with a chance of {}", *slice.fraction)};
  return {fmt::format("{} rows {}", *slice.rows, slice.seed ? "by chance" : fmt::format("after {}", slice.offset))};
}

}  // namespace

constinit const StepKind<LimitStep> LimitStep::kind{
    .name = "limit",
    .forms = {{.name = "limit",
               .parse = parse_limit,
               .keys = "rows offset",
               .takes = "A count, or `rows` and `offset`. After a `sort` it is a top-k, which holds only those rows. "
                        "Otherwise it [stops the read](csv.md#the-first-rows)"}},
    .bind = bind_step,
    .scope = RowScope::rank,
};

constinit const NodeKind<Slice> Slice::kind{
    .name = "slice",
    .traits = traits_of,
    .visit = visit_parts,
    .describe = describe_node,
};

Flow Flow::limit(std::uint64_t rows, std::uint64_t offset) const {
  return {builder_, builder_->add(LimitStep{rows, offset}, {step_})};
}

}  // namespace graphynx
