#include "graph/steps/support.hpp"

// `kernel` and `call`: run the user's own code over batches of rows.
namespace graphynx {
namespace {

KernelStep kernel_step(KernelCode code, KernelOptions options) {
  KernelStep step{{}, std::move(code.cpu), std::move(options)};
  for (std::filesystem::path& file : code.files) step.versions.push_back({std::move(file)});
  for (auto& [name, text] : code.texts)
    step.versions.push_back({name, std::make_shared<std::string>(std::move(text)), false});
  return step;
}

KernelStep call_step(BatchFunction function, std::vector<std::string> inputs, Schema outputs) {
  KernelStep step{{}, std::move(function), {}, true};
  for (std::string& name : inputs) step.options.inputs.emplace_back(std::move(name), DType());
  for (Field& field : outputs) step.options.outputs.emplace_back(std::move(field.name), std::move(field.type));
  return step;
}

Extent extent_of(const Item& item) {
  const std::span<const Item> numbers = item.list();
  if (numbers.empty() || numbers.size() > 3) throw item.error(quote(item.key) + " is one, two or three numbers");
  const auto at = [&](std::size_t i) {
    return static_cast<std::uint32_t>(i < numbers.size() ? std::min<std::size_t>(numbers[i].count(), UINT32_MAX) : 1);
  };
  return {at(0), at(1), at(2)};
}

Step::Action parse_kernel(const Item& step, const StepContext& context) {
  KernelOptions options;
  for (const Item& input : step.at("inputs").entries()) options.inputs.emplace_back(input.key, type_named_by(input));
  for (const Item& output : step.at("outputs").entries())
    options.outputs.emplace_back(output.key, column_type_of(output));
  if (const Item* entry = step.find("entry")) options.entry = entry->text();
  if (const Item* size = step.find("workgroup_size")) options.workgroup_size = extent_of(*size);
  if (const Item* threads = step.find("threads_per_row")) options.threads_per_row = extent_of(*threads);
  if (const Item* bytes = step.find("shared_bytes")) options.shared_bytes = bytes->count();
  KernelCode code;
  for (const Item& path : step.at("path").list()) code.files.push_back(path_named_by(path, context.folder));
  return kernel_step(std::move(code), std::move(options));
}

Step::Action parse_call(const Item& step, const StepContext& context) {
  const Item& name = step.at("function");
  const auto function = context.options.functions.find(name.text());
  if (function == context.options.functions.end())
    throw name.error("this step calls " + quote(name.text()) + ", and no such function was given",
                     "run the pipeline from Python or C++, with the function among its `functions`");
  return call_step(function->second, step.at("inputs").texts(), columns_in(step.at("outputs")));
}

std::string_view name_for(const KernelStep& step) { return step.takes_any_type ? "call" : "kernel"; }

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

void bind_step(StepBinder& binder, const KernelStep& step) {
  if (step.options.outputs.empty())
    throw PipelineError("it has no outputs", "name them, as in `outputs: {total: f32}`");
  require_threads("workgroup_size", step.options.workgroup_size.value_or(Extent{}));
  require_threads("threads_per_row", step.options.threads_per_row);
  UserKernel kernel{step, {}, {}};
  Project casts;
  for (const auto& [name, type] : step.options.inputs) {
    ExprPtr given = binder.column(name);
    if (step.takes_any_type) {
      kernel.inputs.push_back(given);
      continue;
    }
    require_bindable(name, type);
    if (given->width == 1) {
      binder.require(given, is_countable, "a number or a bool");
      given = binder.graph().reference(binder.column_for(name, convert(given, type), casts));
    } else if (given->type != type) {
      throw PipelineError(fmt::format("the tensor {} holds {}, not {}", quote(name), given->type.name(), type.name()),
                          "give its tensor step `dtype: " + type.name() + "`");
    }
    kernel.inputs.push_back(given);
  }
  binder.add_helper(binder.flow(), std::move(casts));

  std::set<std::string> names;
  for (const auto& [name, type] : step.options.outputs) {
    if (!names.insert(name).second) throw PipelineError("it has two outputs named " + quote(name));
    if (!step.takes_any_type) require_bindable(name, type.dtype);
    if (type.dtype == DType::custom || (type.dtype.is_variable() && type.row_width() != 1))
      throw PipelineError(fmt::format("{} cannot be {}", quote(name), type.to_string()));
    if (type.row_width() == 0) throw PipelineError(quote(name) + " has no elements");
    kernel.outputs.push_back({binder.new_column(name, type)});
    binder.flow().columns.add_or_replace(name, kernel.outputs.back().column);
  }
  binder.add_node(binder.flow(), std::move(kernel));
}

NodeTraits traits_of(const UserKernel& /*kernel*/) {
  return {.execution = NodeExecution::own_stage,
          .rows = NodeRows::kept,
          .in_parts = InParts::independent,
          .commutes_with_filters = true};
}

void visit_parts(UserKernel& kernel, NodeVisitor& visitor) {
  visitor.expressions(kernel.inputs);
  visitor.all_defined(kernel.outputs);
}

TextLines describe_node(const UserKernel& kernel, const NodeText& text) {
  std::vector<std::string> versions;
  versions.reserve(kernel.step.versions.size() + 1);
  for (const KernelStep::Version& version : kernel.step.versions) versions.push_back(version.path.string());
  if (kernel.step.function) versions.emplace_back("a C++ function");
  return {fmt::format("{} on {}", join(versions, " or "), NodeText::listed(kernel.inputs)),
          "adds " + text.all_typed(kernel.outputs)};
}

bool trim_node(UserKernel& kernel, const ColumnSet& needed) {
  // The user's code writes all its outputs, so it runs whole or not at all.
  return std::ranges::any_of(kernel.outputs,
                             [&](const UserKernel::Output& each) { return needed.contains(each.column); });
}

}  // namespace

constinit const StepKind<KernelStep> KernelStep::kind{
    .name = "kernel",
    .forms = {{.name = "kernel",
               .parse = parse_kernel,
               .keys = "path inputs outputs entry workgroup_size threads_per_row shared_bytes"},
              {.name = "call",
               .parse = parse_call,
               .keys = "function inputs outputs numpy",
               .takes = "`function`, `inputs`, `outputs`, `numpy`: [a function](python.md#a-function-as-a-step) that "
                        "the calling program supplies"}},
    .bind = bind_step,
    .scope = RowScope::none,
    .name_of = name_for,
};

constinit const NodeKind<UserKernel> UserKernel::kind{
    .name = "kernel",
    .traits = traits_of,
    .visit = visit_parts,
    .describe = describe_node,
    .trim = trim_node,
};

const KernelStep::Version* KernelStep::find(std::span<const std::string_view> extensions) const {
  const auto found = std::ranges::find_if(versions, [&](const Version& version) {
    return std::ranges::count(extensions, version.path.extension().string()) != 0;
  });
  return found != versions.end() ? &*found : nullptr;
}

Flow Flow::kernel(KernelCode code, KernelOptions options) const {
  return {builder_, builder_->add(kernel_step(std::move(code), std::move(options)), {step_})};
}

Flow Flow::kernel(std::filesystem::path path, KernelOptions options) const {
  return kernel(KernelCode{.files = {std::move(path)}}, std::move(options));
}

Flow Flow::call(BatchFunction function, std::vector<std::string> inputs, Schema outputs) const {
  return {builder_, builder_->add(call_step(std::move(function), std::move(inputs), std::move(outputs)), {step_})};
}

}  // namespace graphynx
