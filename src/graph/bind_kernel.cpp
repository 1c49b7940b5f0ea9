#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/errors.hpp"
#include "expr/lowering.hpp"
#include "expr/traced_function.hpp"
#include "expr/typing.hpp"
#include "graph/step_binder.hpp"

namespace graphynx {
namespace {

void require_bindable(const std::string& name, const DType& type) {
  if (!is_machine_number(type))
    throw PipelineError(fmt::format("a kernel cannot have {} as {}", quote(name), type.name()),
                        "use an integer, a float or bool");
}

void require_threads(std::string_view option, const Extent& extent) {
  constexpr u32 most = 65'535;
  if (std::min({extent.x, extent.y, extent.z}) == 0 || std::max({extent.x, extent.y, extent.z}) > most)
    throw PipelineError(fmt::format("each number of `{}` must be from 1 to {}", option, most));
}

}  // namespace

void StepBinder::bind(const ApplyStep& step) {
  const TracedFunction& function = *step.function;
  const Signature& signature = function.signature;
  if (step.arguments.size() != signature.arguments.size())
    throw PipelineError(fmt::format("{} takes {}, but is given {}", function.label,
                                    signature.arguments.size() == 1 ? "one argument" : "two arguments",
                                    step.arguments.size()));
  std::vector<ExprPtr> arguments;
  for (const std::string& text : step.arguments) {
    const ExprPtr given = bind_expression(parse_expression(with_name_quoted(text)), *this);
    require(given, is_countable, "a number or a bool");
    arguments.push_back(convert(given, signature.arguments[arguments.size()]));
  }
  const ExprPtr call = make_call(function, signature.result, std::move(arguments));
  // Lowering refuses what a row cannot give it.
  facts_of(*call);
  Project project;
  flow_.columns.add_or_replace(step.name, column_for(step.name, call, project));
  add_node(flow_, std::move(project));
}

void StepBinder::bind(const KernelStep& step) {
  if (step.options.outputs.empty())
    throw PipelineError("it has no outputs", "name them, as in `outputs: {total: f32}`");
  require_threads("workgroup_size", step.options.workgroup_size.value_or(Extent{}));
  require_threads("threads_per_row", step.options.threads_per_row);
  UserKernel kernel{step, {}, {}};
  Project casts;
  for (const auto& [name, type] : step.options.inputs) {
    ExprPtr given = column(name);
    if (step.takes_any_type) {
      kernel.inputs.push_back(given);
      continue;
    }
    require_bindable(name, type);
    if (given->width == 1) {
      require(given, is_countable, "a number or a bool");
      given = graph_.reference(column_for(name, convert(given, type), casts));
    } else if (given->type != type) {
      throw PipelineError(fmt::format("the tensor {} holds {}, not {}", quote(name), given->type.name(), type.name()),
                          "give its tensor step `dtype: " + type.name() + "`");
    }
    kernel.inputs.push_back(given);
  }
  add_helper(flow_, std::move(casts));

  std::set<std::string> names;
  for (const auto& [name, type] : step.options.outputs) {
    if (!names.insert(name).second) throw PipelineError("it has two outputs named " + quote(name));
    if (!step.takes_any_type) require_bindable(name, type.dtype);
    if (type.dtype == DType::custom || (type.dtype.is_variable() && type.row_width() != 1))
      throw PipelineError(fmt::format("{} cannot be {}", quote(name), type.to_string()));
    if (type.row_width() == 0) throw PipelineError(quote(name) + " has no elements");
    kernel.outputs.push_back({new_column(name, type)});
    flow_.columns.add_or_replace(name, kernel.outputs.back().column);
  }
  add_node(flow_, std::move(kernel));
}

}  // namespace graphynx
