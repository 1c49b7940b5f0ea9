#include "graph/builder.hpp"

#include "graph/step_kind.hpp"

// What the builder does for every step. The method that adds a step is in that step's file.
namespace graphynx {

std::size_t detail::BuilderState::add(Step::Action action, std::vector<std::size_t> inputs,
                                      std::vector<std::string> named_inputs) {
  StepLabel label{"", name_of(action)};
  const std::size_t place = script.steps.size();
  script.steps.push_back({std::move(action), std::move(label), std::move(inputs), std::move(named_inputs), {}, place});
  return place;
}

GraphBuilder::GraphBuilder() : state_(std::make_shared<detail::BuilderState>()) {}

Flow::Flow(std::shared_ptr<detail::BuilderState> builder, std::size_t step)
    : builder_(std::move(builder)), step_(step) {}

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
