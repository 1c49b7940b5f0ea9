#pragma once

#include "graph/column_list.hpp"
#include "graph/guessed_types.hpp"
#include "graph/nodes.hpp"

namespace graphynx {

// A table between steps.
struct BoundFlow {
  NodeId node = 0;
  ColumnList columns;
};

// Turns one step into nodes. As a scope, it offers the columns of the step's first input.
class StepBinder final : public Scope {
 public:
  StepBinder(TypedGraph& graph, GuessedTypes& guesses, const Step& step, std::size_t index,
             std::vector<BoundFlow> inputs);

  BoundFlow bind() &&;

  ExprPtr column(const std::string& name) override;
  ExprPtr intercept(const Syntax& syntax) override;
  void adapt(std::span<ExprPtr> arguments, const Acceptance& accepts, Use use) override {
    guesses_.adapt(arguments, accepts, use);
  }
  ExprPtr adapt_to_cast(const ExprPtr& subject, const DType& type, bool may_fail) override {
    return guesses_.adapt_to_cast(subject, type, may_fail);
  }

 private:
  class GroupScope;
  class WindowCall;
  class FittedColumn;
  class ModelColumns;

  struct NamedValue {
    std::string name;
    ExprPtr value;
    Syntax syntax;
  };
  enum class Role : u8 { main, helper, aside };

  void bind(const ReadStep& step);
  void bind(const InputStep& step);
  void bind(const FromStep& step);
  void bind(const SelectStep& step);
  void bind(const DropStep& step);
  void bind(const RenameStep& step);
  void bind(const DeriveStep& step);
  void bind(const ApplyStep& step);
  void bind(const FilterStep& step);
  void bind(const ExpectStep& step);
  void bind(const LimitStep& step);
  void bind(const SampleStep& step);
  void bind(const DistinctStep& step);
  void bind(const ExplodeStep& step);
  void bind(const ConcatStep& step);
  void bind(const JoinStep& step);
  void bind(const AggregateStep& step);
  void bind(const WindowStep& step);
  void bind(const SortStep& step);
  void bind(const FittedStep& step);
  void bind(const TensorStep& step);
  void bind(const ModelStep& step);
  void bind(const KernelStep& step);
  void bind(const WriteStep& step);

  Pack::Feature bind_one_hot(const TensorValue& value);
  void bind_padded(const TensorValue& value, const DType& dtype, Pack& pack);
  std::pair<ExprPtr, ExprPtr> bind_join_key(const std::string& left, const std::string& right, BoundFlow& side,
                                            Use use);
  void bind_asof(const AsOfOptions& options, BoundFlow& right, Join& join, Project& left_casts, Project& right_casts);
  void add_unmatched_right_rows(const JoinOptions& options, const Join& join, const BoundFlow& left, BoundFlow right);
  void add_concat(std::vector<BoundFlow> inputs, ColumnPolicy policy, Role role);
  void add_table_rules(const std::vector<std::string>& by, const NamedList& rules);
  ExprPtr as_condition(const ExprPtr& condition);
  // Empty unless it is a call of a window function.
  ExprPtr bind_window_call(const Syntax& syntax);
  void add_definitions(const NamedList& columns);

  ExprPtr call(const std::string& name, std::vector<ExprPtr> arguments) {
    return bind_call(name, std::move(arguments), *this);
  }
  ExprPtr reference(const ColumnList::Entry& entry) const;
  std::string with_name_quoted(const std::string& item) const;
  static void require_key(const NamedValue& key);
  std::vector<NamedValue> expand(const SelectItem& item);
  // For items that must be columns or selectors.
  std::vector<ColumnList::Entry> listed_columns(const std::vector<std::string>& items) const;
  // One for each column of the expression's selector, if it has one.
  std::vector<std::pair<std::string, Syntax>> expand_template(const std::string& name,
                                                              const std::string& expression) const;
  // As `adapt`, for a use that takes its values as they are.
  void observe(Arguments arguments, const Acceptance& accepts);
  // Throws unless the value is one scalar a row, of a type that `accepts` takes.
  void require(const ExprPtr& value, bool (*accepts)(const DType&), std::string_view what);
  // A word of the key's type, which is i64, u64, f64, a timestamp or a time.
  u64 bind_distance(const Syntax& distance, const DType& key);
  // As one of those types.
  ExprPtr measurable(const ExprPtr& key);

  ColumnId new_column(std::string name, TensorType type);
  // The column that holds a value, defining it in `project` unless it is a column already.
  ColumnId column_for(const std::string& name, const ExprPtr& value, Project& project);
  ExprPtr as_column(const ExprPtr& value, Project& project);
  void add_node(BoundFlow& flow, Node::Operation operation, Role role = Role::main);
  void add_helper(BoundFlow& flow, Project project, Role role = Role::helper);
  void start_origin();

  TypedGraph& graph_;
  GuessedTypes& guesses_;
  const Step& step_;
  std::size_t index_;
  BoundFlow flow_;
  // Its inputs after the first.
  std::vector<BoundFlow> others_;

  // Where window functions may stand: the definitions so far, which a window must come after.
  std::optional<Project> pending_;
  // Those of a window step.
  std::optional<WindowSyntax> window_defaults_;
  // The last window of this step, with its keys as they were bound.
  std::optional<std::pair<NodeId, std::string>> last_window_;
};

// With each `{}` replaced.
std::string fill_template(std::string pattern, const std::string& name);

}  // namespace graphynx
