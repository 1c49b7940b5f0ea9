#include "graph/steps/support.hpp"

// `from`: continues another flow. It also stands in for a step that is switched off.
namespace graphynx {
namespace {

Step::Action parse_from(const Item& step, const StepContext& context) {
  context.add_input(step);
  return FromStep{};
}

void bind_step(StepBinder& binder, const FromStep& /*step*/) {
  binder.add_node(binder.flow(), Project{}, binder.step().label.kind == "from" ? NodeRole::main : NodeRole::helper);
}

}  // namespace

constinit const StepKind<FromStep> FromStep::kind{
    .name = "from",
    .forms = {{.name = "from",
               .parse = parse_from,
               .takes = "A flow's name, or `other.yaml#flow`, which uses that file's own defaults. That file's `write` "
                        "steps are left out",
               .starts_flow = true}},
    .bind = bind_step,
    .scope = RowScope::none,
};

Flow GraphBuilder::from(std::string flow) { return {state_, state_->add(FromStep{}, {}, {std::move(flow)})}; }

}  // namespace graphynx
