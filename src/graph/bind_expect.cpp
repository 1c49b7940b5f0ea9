#include <fmt/format.h>

#include <algorithm>

#include "base/errors.hpp"
#include "expr/typing.hpp"
#include "graph/group_scope.hpp"

namespace graphynx {

// They are checked on groups, where a fault stops the run and names its group.
void StepBinder::add_table_rules(const std::vector<std::string>& by, const NamedList& rules) {
  GroupScope groups(*this, by);
  Expect expect;
  for (const auto& [name, text] : rules) {
    expect.rules.push_back({name, as_condition(bind_expression(parse_expression(text), groups))});
  }
  BoundFlow side{flow_.node, {}};
  groups.finish(side, Role::aside);
  add_node(side, std::move(expect), Role::aside);
}

void StepBinder::bind(const ExpectStep& step) {
  const ExpectOptions& options = step.options;
  if (options.rows.empty() && options.table.empty() && options.unique.empty() && !options.max_rejected)
    throw PipelineError("it has no rules", "give `rows`, `table`, `unique` or `max_rejected`");
  if (options.max_rejected && !(*options.max_rejected >= 0 && *options.max_rejected <= 1))
    throw PipelineError("`max_rejected` is a share from 0 to 1");
  Expect expect{{}, options.max_rejected};
  for (const auto& [pattern, text] : options.rows) {
    for (const auto& [name, syntax] : expand_template(pattern, text)) {
      expect.rules.push_back({name, as_condition(bind_expression(syntax, *this))});
    }
  }
  add_node(flow_, std::move(expect));
  if (!options.table.empty()) add_table_rules({}, options.table);
  if (!options.unique.empty()) add_table_rules(options.unique, {{"unique", "count(*) = 1"}});
}

}  // namespace graphynx
