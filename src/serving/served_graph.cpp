#include "serving/served_graph.hpp"

#include <algorithm>

#include "api/graph_state.hpp"
#include "core/errors.hpp"
#include "formats/sources.hpp"
#include "graph/freezing.hpp"
#include "graph/plain_numbers.hpp"
#include "plan/passes.hpp"
#include "runtime/run_state.hpp"
#include "serving/row_dependence.hpp"

namespace graphynx::serving {
namespace {

std::size_t end_of_flow(const Script& script, const std::string& flow) {
  std::vector<std::string> names;
  for (const auto& [name, end] : script.flows) {
    if (name == flow) return end;
    names.push_back(name);
  }
  if (!flow.empty()) throw PipelineError("there is no flow " + quote(flow), suggest(flow, names, "flows"));
  std::vector<bool> is_last(script.steps.size(), true);
  for (const Step& step : script.steps) {
    for (const std::size_t input : step.inputs) is_last[input] = false;
  }
  if (std::ranges::count(is_last, true) != 1)
    throw PipelineError("it is not clear which flow to serve", "name it: " + suggest("", names, "flows"));
  return std::ranges::find(is_last, true) - is_last.begin();
}

// Rules about a whole table would refuse every small request.
void keep_to_rows(Step& step) {
  if (auto* expect = std::get_if<ExpectStep>(&step.action)) expect->options = {.rows = expect->options.rows};
  const auto* expect = std::get_if<ExpectStep>(&step.action);
  if (std::holds_alternative<WriteStep>(step.action) || (expect != nullptr && expect->options.rows.empty()))
    step.action = FromStep{};
}

// A fit has recorded the columns, so no file is needed to learn them.
void take_fixed_columns(Step& head) {
  const auto* read = std::get_if<ReadStep>(&head.action);
  if (read == nullptr || read->table || read->options.fixed.empty()) return;
  head.action = InputStep{"request", read->options.fixed};
}

void settle(Step& step, const RunOptions& options) {
  auto* read = std::get_if<ReadStep>(&step.action);
  if (read != nullptr && !read->source->is_settled && read->source->can_reread())
    read->source = std::make_shared<Source>(settle_source(*read->source, thread_count(options), options.stop));
}

void settle_side_tables(Script& script, std::size_t head, const RunOptions& options) {
  for (Step& step : script.steps) {
    if (&step == &script.steps[head]) continue;
    if (std::holds_alternative<InputStep>(step.action))
      throw PipelineError(step.label.describe() + ": a request has only the table that the flow starts with",
                          "`read` a side table, from a file or from memory");
    settle(step, options);
  }
}

TypedGraph pruned_graph(const Script& script, const RunOptions& options) {
  TypedGraph graph = detail::build_script(script, options.stop).state()->bound.graph;
  prune_columns(graph);
  return graph;
}

// A batch run would start again with other types if a later row did not fit the sample's.
bool has_open_types(const Node& node) {
  const Read* read = node.as<Read>();
  return read != nullptr && std::ranges::any_of(read->fields, [&](const Read::Field& field) {
           return may_change(*read->source, read->source->columns[field.position]);
         });
}

// Or a flow that only fed a frozen join would be left out of the script.
void keep_flow(Script& script, const std::string& flow) {
  const auto found = std::ranges::find(script.flows, flow, &FlowEnds::value_type::first);
  if (found != script.flows.end()) script.steps.push_back({FromStep{}, {"", "from"}, {found->second}});
}

Input input_of_used_columns(const TypedGraph& graph, const Node& node) {
  Input input{"request", {}, {}};
  for (const ColumnId id : defined_columns(node)) {
    input.fields.push_back({static_cast<u32>(input.fields.size()), id});
    input.schema.push_back({graph.columns[id].name, graph.columns[id].type});
  }
  return input;
}

}  // namespace

ServedGraph served_graph(Script script, const ScorerOptions& options, const RunOptions& run_options) {
  keep_flow(script, options.flow);
  script = resolve(std::move(script), {});
  std::size_t end = end_of_flow(script, options.flow);
  std::ranges::for_each(script.steps, keep_to_rows);
  const auto append = [&](Step::Action action, const StepLabel& label) {
    script.steps.push_back({std::move(action), label, {std::exchange(end, script.steps.size())}});
  };
  if (!options.columns.empty()) append(SelectStep{options.columns}, {"columns", "select"});
  append(WriteStep{{}, {}, "scores"}, {"scores", "output"});
  script = needed_for(std::move(script), {end});

  const std::size_t head = start_of_flow(script, script.steps.size() - 1);
  ServedGraph served;
  if (const auto* read = std::get_if<ReadStep>(&script.steps[head].action)) {
    served.nulls = read->options.nulls.value_or(std::vector<std::string>());
    served.plain_numbers = read->options.fitted_spelling.value_or(Spelling()).plain_numbers;
    for (const auto& [name, type] : read->options.types) std::erase(served.plain_numbers, name);
  }
  const bool is_declared = std::holds_alternative<InputStep>(script.steps[head].action);
  take_fixed_columns(script.steps[head]);
  detail::load_script(script, run_options.stop);
  settle_side_tables(script, head, run_options);

  TypedGraph& graph = served.graph = pruned_graph(script, run_options);
  if (!options.within_request) require_independent_rows(script, head, graph);
  if (has_open_types(*std::ranges::find(graph.nodes, head, &Node::step))) {
    settle(script.steps[head], run_options);
    graph = pruned_graph(script, run_options);
  }
  const auto first_id = static_cast<NodeId>(std::ranges::find(graph.nodes, head, &Node::step) - graph.nodes.begin());
  if (graph.nodes[first_id].as<Input>() != nullptr) drop_null_words_after(graph, first_id, served.plain_numbers);
  Node& first = graph.nodes[first_id];
  for (const SourceColumn& column :
       first.as<Read>() != nullptr ? std::span(first.as<Read>()->source->columns) : std::span<const SourceColumn>()) {
    if (column.latitude == Latitude::guessed) served.plain_numbers.push_back(column.name);
  }
  if (!is_declared) first.operation = input_of_used_columns(graph, first);
  served.input = first.as<Input>()->schema;
  auto& write = std::get<Write>(graph.nodes.back().operation);
  served.output = schema_of(write);
  served.has_origin = graph.nodes.back().origin == first.origin;
  if (served.has_origin) {
    write.columns.push_back(graph.reference(first.origin));
    write.header.push_back(write.columns.back()->name);
  }
  return served;
}

}  // namespace graphynx::serving
