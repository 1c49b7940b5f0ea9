#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/errors.hpp"
#include "expr/typing.hpp"
#include "graph/step_binder.hpp"

// The steps at which rows come in and go out.
namespace graphynx {

void StepBinder::bind(const ReadStep& step) {
  const std::shared_ptr<Source> source = guesses_.source_for(index_, *step.source);
  Read read{source, {}};
  for (u32 position = 0; position < source->columns.size(); ++position) {
    const SourceColumn& field = source->columns[position];
    const ColumnId column = new_column(field.name, field.column_type());
    guesses_.track(column, *source, position);
    flow_.columns.add(field.name, column);
    read.fields.push_back({position, column});
  }
  if (!source->options.fixed.empty()) {
    const ColumnList all = std::exchange(flow_.columns, {});
    for (const Field& field : source->options.fixed) flow_.columns.add(field.name, all.at(field.name));
  }
  add_node(flow_, std::move(read));
  start_origin();
}

void StepBinder::bind(const InputStep& step) {
  if (step.schema.empty()) throw PipelineError("its schema has no columns");
  Input input{step.name, step.schema, {}};
  for (const auto& [name, type, nullable] : step.schema) {
    require_column_type(name, type);
    input.fields.push_back({static_cast<u32>(input.fields.size()), new_column(name, type)});
    flow_.columns.add(name, input.fields.back().column);
  }
  add_node(flow_, std::move(input));
  start_origin();
}

void StepBinder::bind(const WriteStep& step) {
  Write write{step.path, step.options, {}, {}, {}, step.table};
  ColumnList keys;
  for (const std::string& name : step.options.partition_by) {
    require_scalar(*column(name));
    const ColumnList::Entry& key = *flow_.columns.find(name);
    keys.add(key.name, key.column);
    write.partition_keys.push_back(reference(key));
  }
  if (keys.entries().size() == flow_.columns.entries().size())
    throw PipelineError("`partition_by` leaves no column for the files");
  for (const ColumnList::Entry& entry : flow_.columns.entries()) {
    if (keys.contains(entry.name)) continue;
    const std::size_t width = write.columns.emplace_back(reference(entry))->width;
    for (std::size_t i = 1; i <= width; ++i)
      write.header.push_back(width == 1 ? entry.name : fmt::format("{}_{}", entry.name, i));
  }
  ColumnList distinct;
  for (const std::string& name : write.header) distinct.add(name, 0);
  // Later steps carry on from the write's input, so a write is always a leaf.
  const NodeId input = flow_.node;
  add_node(flow_, std::move(write));
  flow_.node = input;
}

}  // namespace graphynx
