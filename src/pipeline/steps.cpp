#include "pipeline/steps.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/errors.hpp"
#include "pipeline/file_options.hpp"

namespace graphynx::pipeline {
namespace {

std::filesystem::path path_of(const Item& item, const StepContext& context) {
  return path_named_by(item, context.folder);
}

// A step takes its path alone, or among options.
Item path_item(const Item& step) { return step.kind == Item::Kind::map ? step.at("path") : step; }

NamedList pairs_of(const Item& map) {
  NamedList pairs;
  for (const Item& entry : map.entries()) pairs.emplace_back(entry.key, entry.text());
  return pairs;
}

Flow read(const Item& step, const StepContext& context) {
  ReadOptions options = read_options_of(step, context.folder);
  std::vector<std::filesystem::path> paths;
  const Item listed = path_item(step);
  for (const Item& path : listed.list()) paths.push_back(path_of(path, context));
  if (paths.empty()) throw step.error("the list of files to read is empty");
  if (paths.size() == 1) return context.builder->read(paths.front(), std::move(options));
  return context.builder->read_all(std::move(paths), std::move(options));
}

Flow from(const Item& step, const StepContext& context) { return context.builder->from(context.flow_name(step)); }

Flow select(const Flow& flow, const Item& step, const StepContext& /*context*/) { return flow.select(step.texts()); }

Flow derive(const Flow& flow, const Item& step, const StepContext& /*context*/) { return flow.derive(pairs_of(step)); }

Flow filter(const Flow& flow, const Item& step, const StepContext& /*context*/) { return flow.filter(step.text()); }

Flow sort(const Flow& flow, const Item& step, const StepContext& /*context*/) { return flow.sort(step.texts()); }

Flow join(const Flow& flow, const Item& step, const StepContext& context) {
  JoinOptions options{.key = step.at("key").texts()};
  if (const Item* how = step.find("how")) {
    options.how = how->choice({"inner", "left"}) == "left" ? JoinKind::left : JoinKind::inner;
  }
  if (const Item* suffix = step.find("suffix")) options.suffix = suffix->text();
  if (const Item* validate = step.find("validate")) {
    options.many_to_one = validate->choice({"many_to_one", "many_to_many"}) == "many_to_one";
  }
  return flow.join(context.flow_name(step.at("with")), std::move(options));
}

Flow aggregate(const Flow& flow, const Item& step, const StepContext& /*context*/) {
  const Item* by = step.find("by");
  const Item* values = step.find("values");
  if (by == nullptr && values == nullptr) throw step.error("\"aggregate\" needs `by`, `values` or both");
  return flow.aggregate(by != nullptr ? by->texts() : std::vector<std::string>(),
                        values != nullptr ? pairs_of(*values) : NamedList());
}

TensorValue tensor_value(const Item& value) {
  if (value.kind != Item::Kind::map) return value.text();
  value.allow_keys({"one_hot", "of"});
  return one_hot(value.at("one_hot").text(), value.at("of").texts());
}

Flow tensor(const Flow& flow, const Item& step, const StepContext& /*context*/) {
  TensorOptions options;
  if (const Item* dtype = step.find("dtype")) options.dtype = type_named_by(*dtype);
  if (const Item* nulls = step.find("nulls")) options.nulls_as_nan = nulls->choice({"reject", "nan"}) == "nan";
  std::vector<TensorValue> values;
  for (const Item& value : step.at("values").list()) values.push_back(tensor_value(value));
  return flow.tensor(step.at("name").text(), std::move(values), options);
}

Flow model(const Flow& flow, const Item& step, const StepContext& context) {
  ModelOptions options;
  if (const Item* inputs = step.find("inputs")) options.inputs = pairs_of(*inputs);
  if (const Item* outputs = step.find("outputs")) options.outputs = pairs_of(*outputs);
  // Both mean the graph's own ops.
  if (const Item* runtime = step.find("runtime")) runtime->choice({"auto", "native"});
  return flow.model(path_of(path_item(step), context), std::move(options));
}

// `f32` or `f32[4]`
TensorType column_type_of(const Item& item) {
  const std::string& text = item.text();
  const std::size_t bracket = text.find('[');
  Item part = item;
  part.scalar = text.substr(0, bracket);
  const DType dtype = type_named_by(part);
  if (bracket == std::string::npos) return TensorType::column(dtype);
  if (!text.ends_with(']'))
    throw item.error(quote(text) + " is not a type", "write it as `f32`, or `f32[4]` for four in a row");
  part.scalar = text.substr(bracket + 1, text.size() - bracket - 2);
  if (part.count() > std::size_t{1} << 24) throw item.error(quote(text) + " is too wide");
  return TensorType::column(dtype, static_cast<std::int64_t>(part.count()));
}

Extent extent_of(const Item& item) {
  const std::span<const Item> numbers = item.list();
  if (numbers.empty() || numbers.size() > 3) throw item.error(quote(item.key) + " is one, two or three numbers");
  const auto at = [&](std::size_t i) {
    return static_cast<std::uint32_t>(i < numbers.size() ? std::min<std::size_t>(numbers[i].count(), UINT32_MAX) : 1);
  };
  return {at(0), at(1), at(2)};
}

Flow kernel(const Flow& flow, const Item& step, const StepContext& context) {
  KernelOptions options;
  for (const Item& input : step.at("inputs").entries()) options.inputs.emplace_back(input.key, type_named_by(input));
  for (const Item& output : step.at("outputs").entries())
    options.outputs.emplace_back(output.key, column_type_of(output));
  if (const Item* entry = step.find("entry")) options.entry = entry->text();
  if (const Item* size = step.find("workgroup_size")) options.workgroup_size = extent_of(*size);
  if (const Item* threads = step.find("threads_per_row")) options.threads_per_row = extent_of(*threads);
  if (const Item* bytes = step.find("shared_bytes")) options.shared_bytes = bytes->count();
  KernelCode code;
  for (const Item& path : step.at("path").list()) code.files.push_back(path_of(path, context));
  return flow.kernel(std::move(code), std::move(options));
}

Flow write(const Flow& flow, const Item& step, const StepContext& context) {
  return flow.write(path_of(path_item(step), context), write_options_of(step));
}

// A kind starts a flow or extends one. One that does neither is in the format, but not in this version.
struct StepKind {
  std::string name;
  Flow (*start)(const Item&, const StepContext&) = nullptr;
  Flow (*extend)(const Flow&, const Item&, const StepContext&) = nullptr;
  // The keys of its map of options, if it has one. `device` may stand there too.
  std::vector<std::string> options = {};
};

const std::vector<StepKind>& step_kinds() {
  static const std::vector<StepKind> kinds{
      {.name = "read", .start = read, .options = read_keys()},
      {.name = "from", .start = from},
      {.name = "select", .extend = select},
      {.name = "derive", .extend = derive},
      {.name = "filter", .extend = filter},
      {.name = "join", .extend = join, .options = {"with", "key", "how", "suffix", "validate"}},
      {.name = "aggregate", .extend = aggregate, .options = {"by", "values"}},
      {.name = "sort", .extend = sort},
      {.name = "tensor", .extend = tensor, .options = {"name", "dtype", "values", "nulls"}},
      {.name = "model", .extend = model, .options = {"path", "inputs", "outputs", "runtime"}},
      {.name = "write", .extend = write, .options = write_keys()},
      {.name = "input"},
      {.name = "kernel",
       .extend = kernel,
       .options = {"path", "inputs", "outputs", "entry", "workgroup_size", "threads_per_row", "shared_bytes"}},
  };
  return kinds;
}

// The kind that an entry of a flow names. Its only other key may be `device`.
const StepKind& kind_of(const Item& entry) {
  if (entry.kind != Item::Kind::map) {
    throw entry.error("a step is a kind, a colon and its arguments", "for example `- filter: price > 0`");
  }
  const StepKind* kind = nullptr;
  std::vector<std::string> names;
  for (const StepKind& candidate : step_kinds()) names.push_back(candidate.name);
  for (const Item& part : entry.entries()) {
    if (part.key == "device") continue;
    const auto named = std::ranges::find(step_kinds(), part.key, &StepKind::name);
    const bool is_known = named != step_kinds().end();
    if (kind == nullptr && !is_known)
      throw part.error("unknown step " + quote(part.key), suggest(part.key, names, "steps"));
    if (kind != nullptr) {
      std::string hint = suggest(part.key, {"device"}, "keys that may stand beside a step");
      if (std::ranges::count(kind->options, part.key) > 0) hint = fmt::format("indent it under `{}:`", kind->name);
      if (is_known) hint = "start each step with its own `- `";
      throw part.error(fmt::format("unexpected key {} beside {}", quote(part.key), quote(kind->name)), hint);
    }
    kind = &*named;
  }
  if (kind == nullptr) throw entry.error("this step does not say what it does", suggest("", names, "steps"));
  return *kind;
}

// Checks the keys of a step's options, and returns its `device`, if it has one.
const Item* check_options(const Item& entry, const StepKind& kind) {
  const Item& step = entry.at(kind.name);
  const Item* beside = entry.find("device");
  if (kind.options.empty() || step.kind != Item::Kind::map) return beside;
  std::vector<std::string> known = kind.options;
  known.emplace_back("device");
  step.allow_keys(known);
  const Item* inside = step.find("device");
  if (inside != nullptr && beside != nullptr) throw beside->error("this step is given a `device` twice");
  return inside != nullptr ? inside : beside;
}

Flow add_step(const std::optional<Flow>& before, const Item& entry, const StepContext& context) {
  const StepKind& kind = kind_of(entry);
  const Item& step = entry.at(kind.name);
  if (kind.start == nullptr && kind.extend == nullptr) {
    throw step.error(fmt::format("the step {} is not available in this version of graphynx", quote(kind.name)));
  }
  if (!before && kind.start == nullptr) {
    throw step.error(fmt::format("a flow cannot start with {}", quote(kind.name)), "start it with `read` or `from`");
  }
  if (before && kind.extend == nullptr) {
    throw step.error(fmt::format("{} can only start a flow", quote(kind.name)),
                     "give it a flow of its own, and `join` that");
  }
  const Item* device = check_options(entry, kind);
  const Flow after = (before ? kind.extend(*before, step, context) : kind.start(step, context)).at(step.location);
  return device != nullptr ? after.on(device->text()) : after;
}

}  // namespace

std::filesystem::path resolve_path(const std::filesystem::path& path, const Item& item,
                                   const std::filesystem::path& folder) {
  return path == "-" || item.from_caller ? path : folder / path;
}

Flow add_steps(const Item& flow, const StepContext& context) {
  std::optional<Flow> table;
  for (const Item& entry : flow.list()) table = add_step(table, entry, context);
  if (!table) throw flow.error(fmt::format("the flow {} has no steps", quote(flow.key)));
  return *table;
}

}  // namespace graphynx::pipeline
