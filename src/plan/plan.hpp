#pragma once

#include <graphynx/run.hpp>

#include "plan/stage.hpp"

namespace graphynx {

// Where rows are on the host, between a stage and what comes next. It is also where a transfer happens.
struct Port {
  struct Target {
    enum class Kind : u8 {
      // `index` is a stage of the same phase.
      stage,
      // `index` is the write or join node.
      write,
      join_side,
      // `index` is a node that is gathered.
      sink,
      // `index` is a later phase, which gets these rows from a store.
      phase,
    };
    Kind kind;
    std::size_t index;
    // Which of a gathered node's inputs.
    std::size_t input = 0;
  };

  NodeId node = 0;
  std::vector<ColumnId> columns = {};
  std::vector<Target> targets = {};
};

// One streaming pass: over a file or a caller's table, over the result of an aggregate or a gathered node, or over a
// buffered flow.
struct Phase {
  // `read` is of CSV, and `decoded` of any other format.
  enum class Feed : u8 { read, result, buffer, input, decoded, gathered };

  Feed feed = Feed::read;
  // Unless it is fed by a read, which is the root of the first stage.
  Port entry = {};
  std::vector<Stage> stages = {};
  // For each output of each stage.
  std::vector<std::vector<Port>> ports = {};
};

// The devices that a plan may use, by name.
struct DeviceSet {
  // Runs every step but users' kernels, and takes those that others decline.
  std::string host;
  // For steps that are not pinned.
  std::string preferred;
  std::string why_preferred;
  std::map<std::string, std::shared_ptr<Device>> devices;
};

struct JoinColumns {
  std::vector<ColumnId> input;
  std::vector<ColumnId> output;
};

struct PhysicalPlan {
  PhysicalPlan() = default;
  // Stages point at the graph.
  PhysicalPlan(const PhysicalPlan&) = delete;
  PhysicalPlan& operator=(const PhysicalPlan&) = delete;

  TypedGraph graph;
  DeviceSet devices;
  // In the order in which they run.
  std::vector<Phase> phases;
  // The limit for a run.
  std::size_t memory_bytes = 0;
  // By join: what later steps need of its left side, and of its result. A run needs these to split a phase there.
  std::map<NodeId, JoinColumns> join_columns;
};

// The passes that need no devices. `make_plan` takes their result.
void rewrite_graph(TypedGraph& graph, const RunOptions& options);
std::unique_ptr<const PhysicalPlan> make_plan(TypedGraph graph, DeviceSet devices, const RunOptions& options);

// Gives each node a device, and a remark where that is not the one asked for.
void place(TypedGraph& graph, const DeviceSet& devices, bool strict);
// Cuts the graph into phases at blocking steps, and those into stages where the device changes.
void fuse(PhysicalPlan& plan);
// Gives the stages of a phase their inputs and outputs, from its ports.
void connect_stages(const TypedGraph& graph, Phase& phase);

std::string explain(const PhysicalPlan& plan, ExplainFormat format);

}  // namespace graphynx
