#include <algorithm>
#include <ranges>

#include "plan/passes.hpp"
#include "plan/plan.hpp"

namespace graphynx {
namespace {

using TargetKind = Port::Target::Kind;

class Fusion {
 public:
  explicit Fusion(PhysicalPlan& plan)
      : graph_(plan.graph), join_columns_(plan.join_columns), places_(graph_.nodes.size()) {}

  std::vector<Phase> run() && {
    for (NodeId id = 0; id < graph_.nodes.size(); ++id) add(id);
    choose_columns();
    return in_running_order();
  }

 private:
  // A port of a stage or, without one, the entry of a phase.
  struct Place {
    std::size_t phase = 0;
    std::optional<std::size_t> stage = {};
    std::optional<std::size_t> port = {};
  };

  std::size_t new_phase(Phase::Feed feed, NodeId node) {
    phases_.push_back({feed, {node}});
    waits_for_.emplace_back();
    return phases_.size() - 1;
  }

  Place new_stage(std::size_t phase, NodeId root) {
    phases_[phase].stages.push_back({&graph_, graph_.nodes[root].device, {}, {root}});
    phases_[phase].ports.emplace_back();
    return {phase, phases_[phase].stages.size() - 1};
  }

  Port& port_at(const Place& place) {
    Phase& phase = phases_[place.phase];
    return place.stage ? phase.ports[*place.stage][*place.port] : phase.entry;
  }

  Port& port_of(NodeId id) {
    Place& place = places_[id];
    if (place.stage && !place.port) {
      std::vector<Port>& ports = phases_[place.phase].ports[*place.stage];
      place.port = ports.size();
      ports.push_back({id});
    }
    return port_at(place);
  }

  // Starts a later phase from a node's rows, and returns its entry.
  Place hand_over(NodeId id, Phase::Feed feed) {
    const std::size_t later = new_phase(feed, id);
    port_of(id).targets.push_back({TargetKind::phase, later});
    waits_for_[later].push_back(places_[id].phase);
    handovers_.emplace_back(places_[id], later);
    return {later};
  }

  bool depends_on(std::size_t phase, std::size_t other) const {
    std::vector<bool> seen(phases_.size());
    for (std::vector<std::size_t> open{phase}; !open.empty();) {
      const std::size_t next = open.back();
      open.pop_back();
      if (next == other) return true;
      if (!seen[next]) open.insert(open.end(), waits_for_[next].begin(), waits_for_[next].end());
      seen[next] = true;
    }
    return false;
  }

  void add(NodeId id) {
    const Node& node = graph_.nodes[id];
    if (node.is_fed_by_host()) {
      places_[id] = {new_phase(node.as<Read>() != nullptr ? Phase::Feed::decoded : Phase::Feed::input, id)};
      if (node.as<Read>() != nullptr) need(places_[id], defined_columns(node));
      return;
    }
    if (node.as<Read>() != nullptr) {
      places_[id] = new_stage(new_phase(Phase::Feed::read, id), id);
      return;
    }

    if (node.is_blocking()) {
      places_[id] = {new_phase(Phase::Feed::gathered, id)};
      for (std::size_t input = 0; input < node.inputs.size(); ++input) {
        port_of(node.inputs[input]).targets.push_back({TargetKind::sink, id, input});
        waits_for_[places_[id].phase].push_back(places_[node.inputs[input]].phase);
      }
      fed_from_[id] = places_[node.inputs[0]];
      if (node.as<Join>() != nullptr) join_sides_.emplace_back(places_[node.inputs[1]], id);
      return;
    }

    const NodeId input = node.inputs[0];
    Place from = places_[input];
    bool is_buffered = false;
    if (node.as<Join>() != nullptr) {
      // If the right side needs a whole pass over the left, the left must wait for it. So must one that is
      // computed once for many runs.
      const NodeId right = node.inputs[1];
      is_buffered = depends_on(places_[right].phase, from.phase) || (node.varies && !graph_.nodes[input].varies);
      if (is_buffered) from = hand_over(input, Phase::Feed::buffer);
      port_of(right).targets.push_back({TargetKind::join_side, id});
      waits_for_[from.phase].push_back(places_[right].phase);
      join_sides_.emplace_back(places_[right], id);
    }

    const bool is_write = node.as<Write>() != nullptr;
    const bool is_apart =
        is_write || node.starts_stage || node.is_stage_of_its_own() || graph_.nodes[input].is_stage_of_its_own();
    if (!is_apart && from.stage && graph_.nodes[input].device == node.device) {
      places_[id] = {from.phase, from.stage};
      phases_[from.phase].stages[*from.stage].nodes.push_back(id);
    } else {
      if (!is_write) places_[id] = new_stage(from.phase, id);
      Port& port = is_buffered ? port_at(from) : port_of(input);
      port.targets.push_back(is_write ? Port::Target{TargetKind::write, id}
                                      : Port::Target{TargetKind::stage, *places_[id].stage});
      fed_from_[id] = is_buffered ? from : places_[input];
    }
    if (node.as<Aggregate>() != nullptr) places_[id] = hand_over(id, Phase::Feed::result);
  }

  void need(const Place& place, const auto& columns) {
    std::vector<ColumnId>& have = port_at(place).columns;
    for (const ColumnId column : columns) {
      const auto at = std::ranges::lower_bound(have, column);
      if (at == have.end() || *at != column) have.insert(at, column);
    }
  }

  void choose_columns() {
    walk_needs(
        graph_,
        [&](NodeId id, const ColumnSet& needed) {
          const Node& node = graph_.nodes[id];
          if (node.is_blocking()) need(places_[id], needed);
          if (node.as<Join>() != nullptr) join_columns_[id].output.assign(needed.begin(), needed.end());
          for (std::size_t input = 1; node.as<Concat>() != nullptr && input < node.inputs.size(); ++input)
            need(places_[node.inputs[input]], node.as<Concat>()->sources[input]);
        },
        [&](NodeId id, const ColumnSet& needed) {
          if (const auto fed = fed_from_.find(id); fed != fed_from_.end()) need(fed->second, needed);
          if (join_columns_.contains(id)) join_columns_[id].input.assign(needed.begin(), needed.end());
        });
    for (const auto& [place, join] : join_sides_) need(place, right_side_columns(*graph_.nodes[join].as<Join>()));
    for (const auto& [place, later] : std::views::reverse(handovers_)) {
      Port& entry = phases_[later].entry;
      const Node& node = graph_.nodes[entry.node];
      if (phases_[later].feed == Phase::Feed::result) {
        // The runtime adds the origin, which numbers the groups.
        const bool needs_origin = std::ranges::binary_search(entry.columns, node.origin);
        port_at(place).columns = entry.columns = defined_columns(node);
        if (needs_origin) entry.columns.push_back(node.origin);
        continue;
      }
      need(place, entry.columns);
    }
    for (Phase& phase : phases_) connect_stages(graph_, phase);
  }

  std::vector<Phase> in_running_order() {
    std::vector<Phase> ordered;
    std::vector<std::optional<std::size_t>> moved_to(phases_.size());
    const auto visit = [&](const auto& self, std::size_t phase) -> void {
      if (moved_to[phase]) return;
      for (const std::size_t earlier : waits_for_[phase]) self(self, earlier);
      moved_to[phase] = ordered.size();
      ordered.push_back(std::move(phases_[phase]));
    };
    for (std::size_t phase = 0; phase < phases_.size(); ++phase) visit(visit, phase);

    const auto renumber = [&](Port& port) {
      for (Port::Target& target : port.targets)
        target.index = target.kind == TargetKind::phase ? *moved_to[target.index] : target.index;
    };
    for (Phase& phase : ordered) {
      renumber(phase.entry);
      for (std::vector<Port>& ports : phase.ports) std::ranges::for_each(ports, renumber);
    }
    return ordered;
  }

  TypedGraph& graph_;
  std::map<NodeId, JoinColumns>& join_columns_;
  std::vector<Phase> phases_;
  std::vector<std::vector<std::size_t>> waits_for_;
  // Where each node's rows can be had.
  std::vector<Place> places_;
  std::map<NodeId, Place> fed_from_;
  std::vector<std::pair<Place, NodeId>> join_sides_;
  std::vector<std::pair<Place, std::size_t>> handovers_;
};

}  // namespace

void connect_stages(const TypedGraph& graph, Phase& phase) {
  const auto feed_targets = [&](const Port& port) {
    for (const Port::Target& target : port.targets) {
      if (target.kind == TargetKind::stage) phase.stages[target.index].inputs = port.columns;
    }
  };
  feed_targets(phase.entry);
  for (std::size_t stage = 0; stage < phase.stages.size(); ++stage) {
    for (const Port& port : phase.ports[stage]) {
      phase.stages[stage].outputs.push_back({port.node, port.columns});
      feed_targets(port);
    }
  }
  if (phase.feed != Phase::Feed::read) return;
  const Node& read = graph.nodes[phase.entry.node];
  phase.stages[0].inputs = defined_columns(read);
  phase.stages[0].inputs.push_back(read.origin);
}

void fuse(PhysicalPlan& plan) { plan.phases = Fusion(plan).run(); }

}  // namespace graphynx
