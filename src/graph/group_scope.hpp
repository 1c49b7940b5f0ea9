#pragma once

#include <unordered_map>

#include "graph/aggregate_catalog.hpp"
#include "graph/step_binder.hpp"

namespace graphynx {

// What an aggregate's values can see: the keys, earlier values, and the input's columns inside aggregate calls.
class StepBinder::GroupScope final : public Scope {
 public:
  GroupScope(StepBinder& rows, const std::vector<std::string>& by);

  ExprPtr column(const std::string& name) override;
  ExprPtr intercept(const Syntax& syntax) override;
  void adapt(std::span<ExprPtr> arguments, const Acceptance& accepts, Use use) override {
    rows_.adapt(arguments, accepts, use);
  }
  ExprPtr adapt_to_cast(const ExprPtr& subject, const DType& type, bool may_fail) override {
    return rows_.adapt_to_cast(subject, type, may_fail);
  }

  // Adds the nodes that make the groups of a flow.
  void finish(BoundFlow& flow, Role role);

  ColumnList columns;

 private:
  // Measures that cannot be folded row by row are made beside the others, and joined to them by key.
  struct Branch {
    ExprPtr value;
    bool is_distinct;
    std::vector<Quantiles::Measure> measures = {};
    // Of each after the join.
    std::vector<ColumnId> results = {};
  };

  struct SyntaxHash {
    std::size_t operator()(const Syntax& syntax) const;
  };

  ExprPtr add_measure(const AggregateFunction& function, const Syntax& syntax);
  std::vector<Definition> copy_keys(const std::vector<Definition>& keys);
  std::vector<Definition> add_branch(BoundFlow& side, const Branch& branch, Join& join);
  std::vector<ExprPtr> join_keys(const std::vector<Definition>& keys, Project& project);

  StepBinder& rows_;
  Aggregate aggregate_;
  std::vector<Branch> branches_;
  // By `is_distinct` and the value's text.
  std::map<std::pair<bool, std::string>, std::size_t> branch_places_;
  std::unordered_map<Syntax, ExprPtr, SyntaxHash> known_;
};

}  // namespace graphynx
