#include "runtime/input_table.hpp"

#include <fmt/format.h>

#include "base/errors.hpp"
#include "columns/column_checks.hpp"

namespace graphynx {

const Table& checked_table(const Input& input, const Tables& tables) {
  const auto found = tables.find(input.name);
  if (found == tables.end())
    throw PipelineError("the run was given no table " + quote(input.name),
                        "give it from Python or C++, or start the flow with `read`");
  const Table& table = found->second;
  if (table.columns.size() != input.schema.size())
    throw PipelineError(fmt::format("the table {} has {} columns, but its schema has {}", quote(input.name),
                                    table.columns.size(), input.schema.size()));
  for (std::size_t i = 0; i < table.columns.size(); ++i) {
    if (const std::string problem = what_is_wrong(table.columns[i], input.schema[i], table.rows); !problem.empty())
      throw PipelineError(
          fmt::format("the column {} of the table {} {}", quote(input.schema[i].name), quote(input.name), problem));
  }
  return table;
}

}  // namespace graphynx
