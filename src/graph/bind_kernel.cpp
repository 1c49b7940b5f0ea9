#include <fmt/format.h>

#include <set>

#include "core/errors.hpp"
#include "expr/typing.hpp"
#include "graph/step_binder.hpp"

namespace graphynx {
namespace {

void require_bindable(const std::string& name, const DType& type) {
  if ((type.is_integer() || type.is_float()) && (type.size() >= 4 || type == DType::f16)) return;
  throw PipelineError(fmt::format("a kernel cannot have {} as {}", quote(name), type.name()),
                      "use i32, u32 or f32, or if the adapter has them i64, u64, f64 or f16");
}

}  // namespace

void StepBinder::bind(const KernelStep& step) {
  if (step.options.outputs.empty())
    throw PipelineError("it has no outputs", "name them, as in `outputs: {total: f32}`");
  UserKernel kernel{step, {}, {}};
  Project casts;
  for (const auto& [name, type] : step.options.inputs) {
    require_bindable(name, type);
    ExprPtr given = column(name);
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
    require_bindable(name, type.dtype);
    if (type.row_width() == 0) throw PipelineError(quote(name) + " has no elements");
    kernel.outputs.push_back({new_column(name, type)});
    flow_.columns.add_or_replace(name, kernel.outputs.back().column);
  }
  add_node(flow_, std::move(kernel));
}

}  // namespace graphynx
