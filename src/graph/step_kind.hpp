#pragma once

#include <graphynx/pipeline.hpp>

#include "graph/options/item.hpp"
#include "graph/steps.hpp"

// A step's `StepKind` says how a pipeline file writes it, how it becomes nodes, and which rows it looks at. The loader,
// the builder, the binder, the scorer and the manual all read that one record, from the step's file in graph/steps.
namespace graphynx {

class StepBinder;
using pipeline::Item;

// What a step needs to know of the file that it stands in.
struct StepContext {
  std::filesystem::path folder;
  const PipelineOptions& options;
  // Makes the flow that an item names the step's next input.
  std::function<void(const Item&)> add_input;
  pipeline::ReadSchemaFile read_schema_file;
};

// One name of a step in a pipeline file.
struct StepForm {
  std::string_view name;
  Step::Action (&parse)(const Item&, const StepContext&);
  // The keys of its map of options, with spaces between them. `device` may stand there too.
  std::string_view keys = {};
  // Its row in the manual's table of steps. If empty, the row lists the keys.
  std::string_view takes = {};
  bool starts_flow = false;
};

// The other rows on which a step's result for one row depends.
enum class RowScope : u8 {
  none,
  // The step gives a row for each group.
  group,
  // The step keeps one of the rows that are equal.
  repeats,
  order,
  // The step keeps rows by their place, which means something if they were sorted.
  rank,
  // The step keeps rows by a lot drawn from their place.
  place,
};

template <class Options>
struct StepKind {
  // For messages and reports.
  std::string_view name;
  std::initializer_list<StepForm> forms;
  // Checks and types the step, and adds its nodes.
  void (&bind)(StepBinder&, const Options&);
  RowScope scope;
  // Set if the name depends on the options.
  std::string_view (*name_of)(const Options&) = nullptr;
};

// Of every kind of step, in the manual's order.
const std::vector<const StepForm*>& step_forms();
std::vector<std::string> split_keys(std::string_view keys);
std::string_view name_of(const Step::Action& action);
RowScope row_scope_of(const Step& step);

}  // namespace graphynx
