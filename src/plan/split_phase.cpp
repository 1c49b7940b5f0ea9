#include "plan/split_phase.hpp"

#include <algorithm>
#include <iterator>

namespace graphynx {
namespace {

class PhaseSplitter {
 public:
  PhaseSplitter(const PhysicalPlan& plan, const Phase& phase, NodeId join)
      : plan_(plan), split_{{phase.feed, {phase.entry.node}}, {Phase::Feed::gathered, {join}}} {
    copy_port(phase.entry, split_.before.entry);
    places_[join] = {&split_.after};
    for (std::size_t index = 0; index < phase.stages.size(); ++index) {
      for (const NodeId id : phase.stages[index].nodes)
        id == join ? add_sink(join) : add(phase.stages[index], id, join);
      for (const Port& port : phase.ports[index]) copy_port(port, port_of(port.node));
    }
    connect_stages(plan.graph, split_.before);
    connect_stages(plan.graph, split_.after);
  }

  SplitPhase result() && { return std::move(split_); }

 private:
  // A stage of one of the two phases, or else that phase's entry.
  struct Place {
    Phase* phase;
    std::optional<std::size_t> stage = {};
  };

  Place place_of(NodeId id) { return places_.contains(id) ? places_.at(id) : Place{&split_.before}; }

  Port& port_of(NodeId id) {
    const auto [phase, stage] = place_of(id);
    if (!stage) return phase->entry;
    std::vector<Port>& ports = phase->ports[*stage];
    const auto found = std::ranges::find(ports, id, &Port::node);
    return found != ports.end() ? *found : ports.emplace_back(id);
  }

  static void need(Port& port, const std::vector<ColumnId>& columns) {
    // The port of an aggregate is not in order of id, but it only ever gets one list.
    if (port.columns.empty()) return void(port.columns = columns);
    if (std::ranges::all_of(columns, [&](ColumnId id) { return std::ranges::count(port.columns, id) != 0; })) return;
    std::vector<ColumnId> both;
    std::ranges::set_union(port.columns, columns, std::back_inserter(both));
    port.columns = std::move(both);
  }

  // Its stages add themselves.
  static void copy_port(const Port& from, Port& to) {
    need(to, from.columns);
    std::ranges::copy_if(from.targets, std::back_inserter(to.targets),
                         [](const Port::Target& target) { return target.kind != Port::Target::Kind::stage; });
  }

  void add_sink(NodeId join) {
    Port& input = port_of(plan_.graph.nodes[join].inputs[0]);
    input.targets.push_back({Port::Target::Kind::sink, join});
    need(input, plan_.join_columns.at(join).input);
    need(split_.after.entry, plan_.join_columns.at(join).output);
  }

  void add(const Stage& old, NodeId id, NodeId join) {
    const std::vector<NodeId>& inputs = plan_.graph.nodes[id].inputs;
    Place place = inputs.empty() ? Place{&split_.before} : place_of(inputs[0]);
    if (id == old.nodes[0] || inputs[0] == join) {
      place.stage = place.phase->stages.size();
      place.phase->stages.push_back({.graph = old.graph, .device = old.device, .planned = &old.as_planned()});
      place.phase->ports.emplace_back();
      if (!inputs.empty()) port_of(inputs[0]).targets.push_back({Port::Target::Kind::stage, *place.stage});
    }
    place.phase->stages[place.stage.value()].nodes.push_back(id);
    places_[id] = place;
  }

  const PhysicalPlan& plan_;
  SplitPhase split_;
  std::map<NodeId, Place> places_;
};

}  // namespace

SplitPhase split_at_join(const PhysicalPlan& plan, const Phase& phase, NodeId join) {
  return PhaseSplitter(plan, phase, join).result();
}

}  // namespace graphynx
