#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "expr/lowering.hpp"
#include "graph/stored_table.hpp"
#include "plan/passes.hpp"

namespace graphynx {
namespace {

// Whether a condition can hold for any row of one group. Where it cannot tell, it says yes.
class GroupTest {
 public:
  GroupTest(const Read& read, const SourceFile& file, u32 group) : read_(read), file_(file), group_(group) {}

  bool can_hold(const ExprPtr& condition) const {
    if (condition->is_whole_column()) return can_reach(condition, 1, ">=", make_literal(DType::boolean, Scalar{1}));
    if (condition->form != Expr::Form::call) return true;
    const std::string_view name = condition->function->name;
    const std::vector<ExprPtr>& all = condition->arguments;
    const auto holds = [&](const ExprPtr& part) { return can_hold(part); };
    if (name == "and") return std::ranges::all_of(all, holds);
    if (name == "or") return std::ranges::any_of(all, holds);
    if (name == "is null") return bounds_of(*all[0]).nulls != 0U;
    if (name == "not" && all[0]->function == find_function("is null"))
      return !is_all_null(bounds_of(*all[0]->arguments[0]));
    if (name == "between") return can_be_ordered(all[1], "<=", all[0]) && can_be_ordered(all[0], "<=", all[2]);
    if (name == "<" || name == "<=") return can_be_ordered(all[0], name, all[1]);
    if (name == ">" || name == ">=") return can_be_ordered(all[1], name == ">" ? "<" : "<=", all[0]);
    if (name != "=" && name != "in") return true;
    return std::ranges::any_of(std::span(all).subspan(1), [&](const ExprPtr& other) {
      return can_be_ordered(all[0], "<=", other) && can_be_ordered(other, "<=", all[0]);
    });
  }

 private:
  bool is_all_null(const StoredTable::Bounds& bounds) const {
    return bounds.nulls == file_.stored->groups[group_].rows;
  }

  StoredTable::Bounds bounds_of(const Expr& expr) const {
    const auto field = std::ranges::find(read_.fields, expr.column, &Read::Field::column);
    if (!expr.is_whole_column() || field == read_.fields.end() || file_.layout->dialect.nulls) return {};
    const u32 stored = file_.layout->positions[field->position];
    if (stored == CsvLayout::absent || file_.stored->fields[stored].type != expr.type) return {};
    return file_.stored->bounds(group_, stored);
  }

  // `end` is 0 for the least value and 1 for the greatest. Implicit casts keep values in order.
  bool can_reach(const ExprPtr& subject, std::size_t end, std::string_view comparison, const ExprPtr& limit) const {
    const Expr& column = subject->function == &implicit_cast_function() ? *subject->arguments[0] : *subject;
    if (limit->form != Expr::Form::literal) return true;
    const StoredTable::Bounds bounds = bounds_of(column);
    if (!bounds.range) return !is_all_null(bounds);
    const Scalar bound = value_at(*bounds.range, end);
    if (column.type.is_float() && std::isnan(float_of_word(column.type, bound.word))) return true;
    const ExprPtr extreme = rewrite(subject, [&](const ExprPtr& part) {
      return part->is_whole_column() ? make_literal(column.type, bound) : part;
    });
    const ExprPtr result = facts_of(*make_call(*find_function(comparison), DType::boolean, {extreme, limit})).constant;
    return !result || (result->value && result->value->word != 0);
  }

  bool can_be_ordered(const ExprPtr& low, std::string_view comparison, const ExprPtr& high) const {
    return can_reach(low, 0, comparison, high) && can_reach(high, 1, comparison == "<" ? ">" : ">=", low);
  }

  const Read& read_;
  const SourceFile& file_;
  u32 group_;
};

}  // namespace

void prune_row_groups(TypedGraph& graph) {
  const std::vector<std::vector<NodeId>> readers = readers_of(graph);
  for (NodeId id = 0; id < graph.nodes.size(); ++id) {
    Node& node = graph.nodes[id];
    auto* read = std::get_if<Read>(&node.operation);
    if (read == nullptr || read->source->format != FileFormat::parquet) continue;
    // A declared type is checked in every row.
    if (std::ranges::any_of(read->source->columns, &SourceColumn::is_checked)) continue;
    const std::vector<ExprPtr> conditions = conditions_after(graph, readers, id);
    auto source = std::make_shared<Source>(*read->source);
    std::size_t groups = 0;
    std::size_t pruned = 0;
    for (SourceFile& file : source->files) {
      for (u32 group = 0; group < file.stored->groups.size(); ++group, ++groups) {
        const GroupTest test(*read, file, group);
        if (!std::ranges::all_of(conditions, [&](const ExprPtr& each) { return test.can_hold(each); }))
          file.skipped_groups.push_back(group);
      }
      pruned += file.skipped_groups.size();
    }
    if (pruned == 0) continue;
    const std::string remark = fmt::format("filters rule out {} of {} row groups", pruned, groups);
    node.remark += (node.remark.empty() ? "" : "; ") + remark;
    source->remarks.push_back(node.label.name + ": " + remark);
    read->source = std::move(source);
  }
}

}  // namespace graphynx
