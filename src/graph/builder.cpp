#include "graph/builder.hpp"

#include <graphynx/arrow.hpp>
#include <graphynx/nn/model.hpp>

#include "expr/traced_function.hpp"

namespace graphynx {

TensorValue one_hot(std::string expression, std::vector<std::string> categories) {
  TensorValue value(std::move(expression));
  value.categories = std::move(categories);
  return value;
}

TensorValue padded(std::string list, std::size_t size, std::string fill) {
  TensorValue value(std::move(list));
  value.padding = {size, std::move(fill)};
  return value;
}

GraphBuilder::GraphBuilder() : state_(std::make_shared<detail::BuilderState>()) {}

Flow GraphBuilder::read(std::filesystem::path path, ReadOptions options) {
  return read_all({std::move(path)}, std::move(options));
}

Flow GraphBuilder::read_all(std::vector<std::filesystem::path> paths, ReadOptions options) {
  return {state_, state_->add({ReadStep{std::move(paths), std::move(options)}, {"", "read"}})};
}

Flow GraphBuilder::read(const ArrowInput& rows, ReadOptions options) {
  return {state_, state_->add({ReadStep{{rows.name()}, std::move(options), {}, rows.state()}, {"", "read"}})};
}

Flow GraphBuilder::input(std::string name, Schema schema) {
  return {state_, state_->add({InputStep{std::move(name), std::move(schema)}, {"", "input"}})};
}

Flow GraphBuilder::from(std::string flow) {
  return {state_, state_->add({FromStep{}, {"", "from"}, {}, {std::move(flow)}})};
}

Flow::Flow(std::shared_ptr<detail::BuilderState> builder, std::size_t step)
    : builder_(std::move(builder)), step_(step) {}

Flow Flow::select(std::vector<std::string> expressions) const {
  return {builder_, builder_->add({SelectStep{std::move(expressions)}, {"", "select"}, {step_}})};
}

Flow Flow::derive(NamedList columns) const {
  return {builder_, builder_->add({DeriveStep{std::move(columns)}, {"", "derive"}, {step_}})};
}

Flow Flow::derive(std::string name, std::string expression) const {
  return derive(NamedList{{std::move(name), std::move(expression)}});
}

Flow Flow::filter(std::string condition) const {
  return {builder_, builder_->add({FilterStep{std::move(condition)}, {"", "filter"}, {step_}})};
}

Flow Flow::join(const Flow& right, JoinOptions options) const {
  if (right.builder_ != builder_) {
    throw PipelineError("the two sides of a join come from different builders", "read both with the same GraphBuilder");
  }
  return {builder_, builder_->add({JoinStep{std::move(options)}, {"", "join"}, {step_, right.step_}})};
}

Flow Flow::join(std::string right, JoinOptions options) const {
  return {builder_, builder_->add({JoinStep{std::move(options)}, {"", "join"}, {step_}, {std::move(right)}})};
}

Flow Flow::drop(std::vector<std::string> columns) const {
  return {builder_, builder_->add({DropStep{std::move(columns)}, {"", "drop"}, {step_}})};
}

Flow Flow::rename(NamedList names) const {
  return {builder_, builder_->add({RenameStep{std::move(names)}, {"", "rename"}, {step_}})};
}

Flow Flow::expect(ExpectOptions options) const {
  return {builder_, builder_->add({ExpectStep{std::move(options)}, {"", "expect"}, {step_}})};
}

Flow Flow::limit(std::uint64_t rows, std::uint64_t offset) const {
  return {builder_, builder_->add({LimitStep{rows, offset}, {"", "limit"}, {step_}})};
}

Flow Flow::sample(SampleOptions options) const {
  return {builder_, builder_->add({SampleStep{options}, {"", "sample"}, {step_}})};
}

Flow Flow::distinct(std::vector<std::string> by, Keep keep) const {
  return {builder_, builder_->add({DistinctStep{std::move(by), keep}, {"", "distinct"}, {step_}})};
}

Flow Flow::explode(std::string column, bool keep_empty) const {
  return {builder_, builder_->add({ExplodeStep{std::move(column), keep_empty}, {"", "explode"}, {step_}})};
}

Flow Flow::window(WindowOptions options, NamedList values) const {
  return {builder_, builder_->add({WindowStep{std::move(options), std::move(values)}, {"", "window"}, {step_}})};
}

Flow Flow::fitted(Fitting fitting, std::vector<std::string> columns, FitOptions options) const {
  constexpr std::string_view kinds[] = {"impute",  "impute",  "impute", "standardize",
                                        "min_max", "buckets", "codes",  "one_hot"};
  return {builder_, builder_->add({FittedStep{fitting, std::move(columns), std::move(options)},
                                   {"", kinds[static_cast<int>(fitting)]},
                                   {step_}})};
}

Flow Flow::concat(const Flow& other, ColumnPolicy columns) const {
  if (other.builder_ != builder_)
    throw PipelineError("the flows of a concat come from different builders", "read both with the same GraphBuilder");
  return {builder_, builder_->add({ConcatStep{columns}, {"", "concat"}, {step_, other.step_}})};
}

Flow Flow::concat_all(std::vector<std::string> others, ColumnPolicy columns) const {
  return {builder_, builder_->add({ConcatStep{columns}, {"", "concat"}, {step_}, std::move(others)})};
}

Flow Flow::aggregate(std::vector<std::string> by, NamedList values) const {
  return {builder_, builder_->add({AggregateStep{std::move(by), std::move(values)}, {"", "aggregate"}, {step_}})};
}

Flow Flow::sort(std::vector<std::string> keys) const {
  return {builder_, builder_->add({SortStep{std::move(keys)}, {"", "sort"}, {step_}})};
}

Flow Flow::tensor(std::string name, std::vector<TensorValue> values, TensorOptions options) const {
  return {builder_,
          builder_->add({TensorStep{std::move(name), std::move(values), std::move(options)}, {"", "tensor"}, {step_}})};
}

Flow Flow::model(const nn::Model& model, ModelOptions options) const {
  return {builder_, builder_->add({ModelStep{{}, std::move(options), model.state()}, {"", "model"}, {step_}})};
}

Flow Flow::model(std::filesystem::path path, ModelOptions options) const {
  return {builder_, builder_->add({ModelStep{std::move(path), std::move(options)}, {"", "model"}, {step_}})};
}

Flow Flow::kernel(KernelCode code, KernelOptions options) const {
  KernelStep step{{}, std::move(code.cpu), std::move(options)};
  for (std::filesystem::path& file : code.files) step.versions.push_back({std::move(file)});
  for (auto& [name, text] : code.texts)
    step.versions.push_back({name, std::make_shared<std::string>(std::move(text)), false});
  return {builder_, builder_->add({std::move(step), {"", "kernel"}, {step_}})};
}

Flow Flow::kernel(std::filesystem::path path, KernelOptions options) const {
  return kernel(KernelCode{.files = {std::move(path)}}, std::move(options));
}

Flow Flow::call(BatchFunction function, std::vector<std::string> inputs, Schema outputs) const {
  KernelStep step{{}, std::move(function), {}, true};
  for (std::string& name : inputs) step.options.inputs.emplace_back(std::move(name), DType());
  for (Field& field : outputs) step.options.outputs.emplace_back(std::move(field.name), std::move(field.type));
  return {builder_, builder_->add({std::move(step), {"", "call"}, {step_}})};
}

Flow Flow::apply_tape(std::string_view kernel, const detail::Tape& tape, int inputs, std::string name,
                      std::vector<std::string> arguments) const {
  ApplyStep step{std::make_shared<TracedFunction>(kernel, tape, inputs), std::move(name), std::move(arguments)};
  return {builder_, builder_->add({std::move(step), {"", "apply"}, {step_}})};
}

Flow Flow::output(std::string name) const {
  return {builder_, builder_->add({WriteStep{{}, {}, std::move(name)}, {"", "output"}, {step_}})};
}

Flow Flow::write(std::filesystem::path path, WriteOptions options) const {
  return {builder_, builder_->add({WriteStep{std::move(path), std::move(options)}, {"", "write"}, {step_}})};
}

Flow Flow::as(std::string name) const {
  builder_->script.flows.emplace_back(std::move(name), step_);
  return *this;
}

Flow Flow::on(std::string device) const {
  builder_->script.steps[step_].device = std::move(device);
  return *this;
}

Flow Flow::frozen(Frozen tables) const {
  builder_->script.steps[step_].frozen = std::make_shared<Frozen>(std::move(tables));
  return *this;
}

Flow Flow::at(std::string location) const {
  builder_->script.steps[step_].label.location = std::move(location);
  return *this;
}

}  // namespace graphynx
