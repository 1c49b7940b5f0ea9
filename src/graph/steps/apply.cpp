#include "expr/traced_function.hpp"
#include "graph/steps/support.hpp"

// `apply`: adds a column by a traced C++ function, which fuses as an expression does. Pipeline files lack this step.
namespace graphynx {
namespace {

void bind_step(StepBinder& binder, const ApplyStep& step) {
  const TracedFunction& function = *step.function;
  const Signature& signature = function.signature;
  if (step.arguments.size() != signature.arguments.size())
    throw PipelineError(fmt::format("{} takes {}, but is given {}", function.label,
                                    signature.arguments.size() == 1 ? "one argument" : "two arguments",
                                    step.arguments.size()));
  std::vector<ExprPtr> arguments;
  for (const std::string& text : step.arguments) {
    const ExprPtr given = bind_expression(parse_expression(binder.with_name_quoted(text)), binder);
    binder.require(given, is_countable, "a number or a bool");
    arguments.push_back(convert(given, signature.arguments[arguments.size()]));
  }
  const ExprPtr call = make_call(function, signature.result, std::move(arguments));
  // Lowering refuses what a row cannot give it.
  facts_of(*call);
  Project project;
  binder.flow().columns.add_or_replace(step.name, binder.column_for(step.name, call, project));
  binder.add_node(binder.flow(), std::move(project));
}

}  // namespace

constinit const StepKind<ApplyStep> ApplyStep::kind{
    .name = "apply",
    .forms = {},
    .bind = bind_step,
    .scope = RowScope::none,
};

Flow Flow::apply_tape(std::string_view kernel, const detail::Tape& tape, int inputs, std::string name,
                      std::vector<std::string> arguments) const {
  ApplyStep step{std::make_shared<TracedFunction>(kernel, tape, inputs), std::move(name), std::move(arguments)};
  return {builder_, builder_->add(std::move(step), {step_})};
}

}  // namespace graphynx
