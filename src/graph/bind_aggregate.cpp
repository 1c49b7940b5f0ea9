#include <fmt/format.h>

#include "core/errors.hpp"
#include "expr/typing.hpp"
#include "graph/step_binder.hpp"

namespace graphynx {

// What an aggregate's values can see: the keys, earlier values, and the input's columns inside aggregate calls.
class StepBinder::GroupScope final : public Scope {
 public:
  explicit GroupScope(StepBinder& rows) : rows_(rows) {}

  void add_key(const NamedValue& key) {
    require_key(key);
    const ColumnId column = rows_.new_column(key.name, TensorType::column(key.value->type));
    if (key.value->is_whole_column()) rows_.guesses_.track_copy(column, key.value->column);
    aggregate.keys.push_back({column, key.value});
    columns.add(key.name, column);
    known_.emplace_back(key.syntax, rows_.reference({key.name, column}));
  }

  ExprPtr column(const std::string& name) override {
    if (columns.contains(name) || (!rows_.flow_.columns.contains(name) && columns.find(name) != nullptr))
      return rows_.reference({name, columns.at(name)});
    rows_.column(name);
    throw PipelineError(fmt::format("the column {} has many values in a group", quote(name)),
                        fmt::format("add it to `by`, or use an aggregate such as max({})", name));
  }

  ExprPtr intercept(const Syntax& syntax) override {
    if (syntax.form != Syntax::Form::call && syntax.form != Syntax::Form::name && syntax.form != Syntax::Form::cast)
      return nullptr;
    for (const auto& [written, value] : known_) {
      if (written == syntax) return value;
    }
    const AggregateFunction* function = syntax.form == Syntax::Form::call ? find_aggregate(syntax.text) : nullptr;
    return function == nullptr ? nullptr : known_.emplace_back(syntax, add_measure(*function, syntax.arguments)).second;
  }

  void observe(Arguments arguments, const Acceptance& accepts, bool orders) override {
    rows_.observe(arguments, accepts, orders);
  }

  Aggregate aggregate;
  ColumnList columns;

 private:
  ExprPtr add_measure(const AggregateFunction& function, const std::vector<Syntax>& written) {
    const bool counts_rows = function.reduction == Reduction::count &&
                             (written.empty() || written == std::vector{Syntax{Syntax::Form::star}});
    std::vector<ExprPtr> arguments;
    if (counts_rows) arguments.push_back(make_literal(DType::boolean, Scalar{1}));
    for (std::size_t i = arguments.size(); i < written.size(); ++i)
      arguments.push_back(bind_expression(written[i], rows_));
    const DType type = apply_typing(function.name, function.typing, arguments, rows_);
    const std::string name = fmt::format("{}({})", function.name, counts_rows ? "*" : to_string(*arguments[0]));
    const ColumnId column = rows_.new_column(name, TensorType::column(type));
    aggregate.measures.push_back({column, arguments[0], &function});
    return rows_.reference({name, column});
  }

  StepBinder& rows_;
  std::vector<std::pair<Syntax, ExprPtr>> known_;
};

void StepBinder::bind(const AggregateStep& step) {
  GroupScope groups(*this);
  for (const std::string& item : step.by) {
    for (const NamedValue& key : expand(parse_select_item(with_name_quoted(item)))) groups.add_key(key);
  }
  Project afterwards;
  for (const auto& [name, text] : step.values) {
    groups.columns.add(name, column_for(name, bind_expression(parse_expression(text), groups), afterwards));
  }
  if (groups.columns.entries().empty()) throw PipelineError("it has neither `by` nor `values`", "give at least one");
  flow_.columns = std::move(groups.columns);
  add_node(flow_, std::move(groups.aggregate));
  start_origin();
  add_helper(flow_, std::move(afterwards));
}

}  // namespace graphynx
