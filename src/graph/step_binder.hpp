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
  void observe(Arguments arguments, const Acceptance& accepts, bool orders) override;

 private:
  class GroupScope;
  struct NamedValue {
    std::string name;
    ExprPtr value;
    Syntax syntax;
  };

  void bind(const ReadStep& step);
  void bind(const InputStep& step);
  void bind(const FromStep& step);
  void bind(const SelectStep& step);
  void bind(const DeriveStep& step);
  void bind(const ApplyStep& step);
  void bind(const FilterStep& step);
  void bind(const JoinStep& step);
  void bind(const AggregateStep& step);
  void bind(const SortStep& step);
  void bind(const TensorStep& step);
  void bind(const ModelStep& step);
  void bind(const KernelStep& step);
  void bind(const WriteStep& step);

  Pack::Part bind_one_hot(const TensorValue& value);
  ExprPtr bind_model_input(const std::string& port, const Shape& shape, const std::string& name);

  ExprPtr reference(const ColumnList::Entry& entry) const;
  std::string with_name_quoted(const std::string& item) const;
  static void require_key(const NamedValue& key);
  std::vector<NamedValue> expand(const SelectItem& item);
  // Throws unless the value is one scalar a row, of a type that `accepts` takes.
  void require(const ExprPtr& value, bool (*accepts)(const DType&), std::string_view what);

  ColumnId new_column(std::string name, TensorType type);
  // The column that holds a value, defining it in `project` unless it is a column already.
  ColumnId column_for(const std::string& name, const ExprPtr& value, Project& project);
  void add_node(BoundFlow& flow, Node::Operation operation, bool is_helper = false);
  void add_helper(BoundFlow& flow, Project project);
  void start_origin();

  TypedGraph& graph_;
  GuessedTypes& guesses_;
  const Step& step_;
  std::size_t index_;
  BoundFlow flow_;
  BoundFlow right_;
};

}  // namespace graphynx
