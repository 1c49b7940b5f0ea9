#include "frontends/yaml/step_kinds.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "frontends/yaml/caller_steps.hpp"
#include "frontends/yaml/file_options.hpp"

// From the arguments of each kind of step to a call of the builder.
namespace graphynx::pipeline {
namespace {

std::filesystem::path path_of(const Item& item, const StepContext& context) {
  return path_named_by(item, context.folder);
}

NamedList pairs_of(const Item& map) {
  NamedList pairs;
  for (const Item& entry : map.entries()) pairs.emplace_back(entry.key, entry.text());
  return pairs;
}

Flow from(const Item& step, const StepContext& context) { return context.builder->from(context.flow_name(step)); }

Flow select(const Flow& flow, const Item& step, const StepContext& /*context*/) { return flow.select(step.texts()); }

Flow derive(const Flow& flow, const Item& step, const StepContext& /*context*/) { return flow.derive(pairs_of(step)); }

Flow filter(const Flow& flow, const Item& step, const StepContext& /*context*/) { return flow.filter(step.text()); }

Flow sort(const Flow& flow, const Item& step, const StepContext& /*context*/) { return flow.sort(step.texts()); }

std::vector<std::string> texts_at(const Item& step, std::string_view key) {
  const Item* list = step.find(key);
  return list != nullptr ? list->texts() : std::vector<std::string>();
}

std::string text_at(const Item& step, std::string_view key) {
  const Item* value = step.find(key);
  return value != nullptr ? value->text() : std::string();
}

Flow drop(const Flow& flow, const Item& step, const StepContext& /*context*/) { return flow.drop(step.texts()); }

Flow rename(const Flow& flow, const Item& step, const StepContext& /*context*/) { return flow.rename(pairs_of(step)); }

Flow limit(const Flow& flow, const Item& step, const StepContext& /*context*/) {
  const Item* offset = step.find("offset");
  return flow.limit(step.or_at("rows").count(0), offset != nullptr ? offset->count(0) : 0);
}

Flow sample(const Flow& flow, const Item& step, const StepContext& /*context*/) {
  SampleOptions options;
  for (const Item& entry : step.entries()) {
    if (entry.key == "fraction") options.fraction = entry.number();
    if (entry.key == "rows") options.rows = entry.count(0);
    if (entry.key == "seed") options.seed = entry.count(0);
  }
  return flow.sample(options);
}

Flow distinct(const Flow& flow, const Item& step, const StepContext& /*context*/) {
  if (step.kind == Item::Kind::empty) return flow.distinct();
  if (step.kind != Item::Kind::map) return flow.distinct(step.texts());
  const Item* keep = step.find("keep");
  return flow.distinct(texts_at(step, "by"), keep != nullptr ? named<Keep>(*keep, {"first", "last"}) : Keep::first);
}

Flow explode(const Flow& flow, const Item& step, const StepContext& /*context*/) {
  const Item* empty = step.find("empty");
  return flow.explode(step.or_at("column").text(), empty == nullptr || empty->choice({"keep", "drop"}) == "keep");
}

Flow concat(const Flow& flow, const Item& step, const StepContext& context) {
  std::vector<std::string> others;
  for (const Item& other : step.or_at("with").list()) others.push_back(context.flow_name(other));
  const Item* columns = step.find("columns");
  return flow.concat_all(std::move(others),
                         columns != nullptr ? named<ColumnPolicy>(*columns, column_policy_names) : ColumnPolicy::same);
}

Flow window(const Flow& flow, const Item& step, const StepContext& /*context*/) {
  WindowOptions options{.by = texts_at(step, "by"), .order = texts_at(step, "order"), .span = text_at(step, "span")};
  if (const Item* rows = step.find("rows")) options.rows = rows->count();
  if (const Item* current = step.find("current")) options.current = current->flag();
  return flow.window(std::move(options), pairs_of(step.at("values")));
}

Flow expect(const Flow& flow, const Item& step, const StepContext& /*context*/) {
  ExpectOptions options;
  for (const Item& entry : step.entries()) {
    if (entry.key == "rows") options.rows = pairs_of(entry);
    if (entry.key == "table") options.table = pairs_of(entry);
    if (entry.key == "unique") options.unique = entry.texts();
    if (entry.key == "max_rejected") options.max_rejected = entry.number();
  }
  return flow.expect(std::move(options));
}

Flow add_fitted(Fitting fitting, const Flow& flow, const Item& step) {
  FitOptions options;
  if (const Item* name = step.find("name")) options.name = name->text();
  if (const Item* count = step.find("count")) options.buckets = count->count(2);
  if (const Item* count = step.find("min_count")) options.min_count = count->count();
  if (const Item* size = step.find("max_size")) options.max_size = size->count();
  if (const Item* unseen = step.find("unseen")) options.unseen = named<Unseen>(*unseen, {"reject", "ignore", "other"});
  const Item* learned = step.find("learned");
  if (learned == nullptr) return flow.fitted(fitting, step.or_at("columns").texts(), std::move(options));
  Learned& values = options.learned.emplace();
  for (const Item& column : learned->entries()) values.emplace_back(column.key, column.texts());
  return flow.fitted(fitting, {}, std::move(options));
}

template <Fitting Kind>
Flow fitted(const Flow& flow, const Item& step, const StepContext& /*context*/) {
  return add_fitted(Kind, flow, step);
}

Flow impute(const Flow& flow, const Item& step, const StepContext& /*context*/) {
  const Item* with = step.find("with");
  return add_fitted(with != nullptr ? named<Fitting>(*with, {"mean", "median", "most_frequent"}) : Fitting::impute_mean,
                    flow, step);
}

AsOfOptions asof_options(const Item& step) {
  AsOfOptions options{
      .on = text_at(step, "on"), .right_on = text_at(step, "right_on"), .tolerance = text_at(step, "tolerance")};
  if (const Item* direction = step.find("direction"))
    options.forward = direction->choice({"backward", "forward"}) == "forward";
  if (const Item* strict = step.find("strict")) options.strict = strict->flag();
  return options;
}

Flow join(const Flow& flow, const Item& step, const StepContext& context) {
  JoinOptions options{.key = {},
                      .suffix = text_at(step, "suffix"),
                      .right_key = texts_at(step, "right_key"),
                      .asof = asof_options(step)};
  if (const Item* how = step.find("how"))
    options.how = named<JoinKind>(*how, {"inner", "left", "right", "full", "semi", "anti", "asof"});
  options.key = options.how == JoinKind::asof ? texts_at(step, "key") : step.at("key").texts();
  if (const Item* validate = step.find("validate")) {
    options.many_to_one = validate->choice({"many_to_one", "many_to_many"}) == "many_to_one";
  }
  return flow.join(context.flow_name(step.at("with")), std::move(options));
}

Flow aggregate(const Flow& flow, const Item& step, const StepContext& /*context*/) {
  const Item* values = step.find("values");
  if (step.find("by") == nullptr && values == nullptr) throw step.error("\"aggregate\" needs `by`, `values` or both");
  return flow.aggregate(texts_at(step, "by"), values != nullptr ? pairs_of(*values) : NamedList());
}

TensorValue tensor_value(const Item& value) {
  if (value.kind != Item::Kind::map) return value.text();
  if (const Item* list = value.find("pad")) {
    value.allow_keys({"pad", "to", "with"});
    const Item* fill = value.find("with");
    return padded(list->text(), value.at("to").count(), fill != nullptr ? fill->text() : "0");
  }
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
  if (const Item* features = step.find("features")) {
    const bool is_automatic = features->kind == Item::Kind::scalar && features->text() == "auto";
    options.features = is_automatic ? std::vector<std::string>() : features->texts();
    if (!is_automatic && options.features->empty())
      throw features->error("`features` is empty", "list columns, or write `auto`");
  }
  if (const Item* categorical = step.find("categorical")) options.categorical = categorical->texts();
  if (const Item* categories = step.find("categories")) {
    for (const Item& column : categories->entries()) options.categories.emplace_back(column.key, column.texts());
  }
  for (const Item& input : step.find("shapes") != nullptr ? step.at("shapes").entries() : std::span<const Item>()) {
    std::vector<std::int64_t>& dims = options.shapes.emplace_back(input.key, std::vector<std::int64_t>()).second;
    for (const Item& dim : input.list()) dims.push_back(static_cast<std::int64_t>(dim.count()));
  }
  if (const Item* runtime = step.find("runtime"))
    options.runtime = named<ModelRuntime>(*runtime, {"auto", "native", "onnxruntime", "torch"});
  if (const Item* precision = step.find("precision"))
    options.precision = DType::parse(precision->choice({"f32", "f16", "bf16"}));
  if (const Item* provider = step.find("provider")) options.provider = provider->text();
  if (const Item* settings = step.find("provider_options")) options.provider_options = pairs_of(*settings);
  if (const Item* batch = step.find("batch")) options.batch = batch->count();
  return flow.model(path_of(path_item(step), context), std::move(options));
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

}  // namespace

const std::vector<StepKind>& step_kinds() {
  static const std::vector<StepKind> kinds{
      {.name = "read", .start = read, .options = read_keys()},
      {.name = "from", .start = from},
      {.name = "select", .extend = select},
      {.name = "derive", .extend = derive},
      {.name = "filter", .extend = filter},
      {.name = "drop", .extend = drop},
      {.name = "rename", .extend = rename},
      {.name = "expect", .extend = expect, .options = {"rows", "table", "unique", "max_rejected"}},
      {.name = "limit", .extend = limit, .options = {"rows", "offset"}},
      {.name = "sample", .extend = sample, .options = {"fraction", "rows", "seed"}},
      {.name = "distinct", .extend = distinct, .options = {"by", "keep"}},
      {.name = "explode", .extend = explode, .options = {"column", "empty"}},
      {.name = "concat", .extend = concat, .options = {"with", "columns"}},
      {.name = "join",
       .extend = join,
       .options = {"with", "key", "right_key", "how", "suffix", "validate", "on", "right_on", "direction", "strict",
                   "tolerance"}},
      {.name = "window", .extend = window, .options = {"by", "order", "rows", "span", "current", "values"}},
      {.name = "impute", .extend = impute, .options = {"columns", "with", "name", "learned"}},
      {.name = "standardize", .extend = fitted<Fitting::standardize>, .options = {"columns", "name", "learned"}},
      {.name = "standardise", .extend = fitted<Fitting::standardize>, .options = {"columns", "name", "learned"}},
      {.name = "min_max", .extend = fitted<Fitting::min_max>, .options = {"columns", "name", "learned"}},
      {.name = "buckets", .extend = fitted<Fitting::buckets>, .options = {"columns", "count", "name", "learned"}},
      {.name = "codes",
       .extend = fitted<Fitting::codes>,
       .options = {"columns", "min_count", "max_size", "unseen", "name", "learned"}},
      {.name = "one_hot",
       .extend = fitted<Fitting::one_hot>,
       .options = {"columns", "min_count", "max_size", "unseen", "name", "learned"}},
      {.name = "aggregate", .extend = aggregate, .options = {"by", "values"}},
      {.name = "sort", .extend = sort},
      {.name = "tensor", .extend = tensor, .options = {"name", "dtype", "values", "nulls"}},
      {.name = "model",
       .extend = model,
       .options = {"path", "inputs", "outputs", "features", "categorical", "categories", "shapes", "runtime",
                   "precision", "provider", "provider_options", "batch"}},
      {.name = "write", .extend = write, .options = write_keys()},
      {.name = "input", .start = input, .options = {"name", "schema", "rejects"}},
      {.name = "output", .extend = output},
      {.name = "call", .extend = call, .options = {"function", "inputs", "outputs", "numpy"}},
      {.name = "kernel",
       .extend = kernel,
       .options = {"path", "inputs", "outputs", "entry", "workgroup_size", "threads_per_row", "shared_bytes"}},
  };
  return kinds;
}

}  // namespace graphynx::pipeline
