#include "graph/builder.hpp"

namespace graphynx {

TensorValue one_hot(std::string expression, std::vector<std::string> categories) {
  TensorValue value(std::move(expression));
  value.categories = std::move(categories);
  return value;
}

GraphBuilder::GraphBuilder() : state_(std::make_shared<detail::BuilderState>()) {}

Flow GraphBuilder::read(std::filesystem::path path, ReadOptions options) {
  return read_all({std::move(path)}, std::move(options));
}

Flow GraphBuilder::read_all(std::vector<std::filesystem::path> paths, ReadOptions options) {
  return {state_, state_->add({ReadStep{std::move(paths), std::move(options)}, {"", "read"}})};
}

Flow GraphBuilder::from(std::string flow) {
  return {state_, state_->add({FromStep{}, {"", "from"}, {}, std::move(flow)})};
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
  return {builder_, builder_->add({JoinStep{std::move(options)}, {"", "join"}, {step_}, std::move(right)})};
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

Flow Flow::model(std::filesystem::path path, ModelOptions options) const {
  return {builder_, builder_->add({ModelStep{std::move(path), std::move(options)}, {"", "model"}, {step_}})};
}

Flow Flow::kernel(std::filesystem::path path, KernelOptions options) const {
  return {builder_, builder_->add({KernelStep{std::move(path), std::move(options)}, {"", "kernel"}, {step_}})};
}

Flow Flow::write(std::filesystem::path path, WriteOptions options) const {
  return {builder_, builder_->add({WriteStep{std::move(path), options}, {"", "write"}, {step_}})};
}

Flow Flow::as(std::string name) const {
  builder_->script.flows.emplace_back(std::move(name), step_);
  return *this;
}

Flow Flow::on(std::string device) const {
  builder_->script.steps[step_].device = std::move(device);
  return *this;
}

Flow Flow::at(std::string location) const {
  builder_->script.steps[step_].label.location = std::move(location);
  return *this;
}

}  // namespace graphynx
