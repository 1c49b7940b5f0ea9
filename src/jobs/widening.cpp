#include "jobs/widening.hpp"

#include <algorithm>
#include <ranges>

#include "expr/catalog.hpp"

namespace graphynx {
namespace {

// What a value must be, from the least demand to the greatest.
enum class Precision : u8 { unused, f32, f64, integer };

bool is_call_of(const Expr& call, std::initializer_list<std::string_view> names) {
  return std::ranges::count(names, call.function->name) != 0;
}

bool is_literal_beyond_f64(const ExprPtr& expr) {
  constexpr i64 limit = i64{1} << 53;
  if (expr->form != Expr::Form::literal || !expr->type.is_integer() || !expr->value) return false;
  const auto value = static_cast<i64>(expr->value->word);
  return value >= limit || value <= (expr->type.is_unsigned() ? -1 : -limit);
}

class PrecisionNeeds {
 public:
  explicit PrecisionNeeds(const TypedGraph& graph) : needs_(graph.columns.size(), Precision::unused) {
    for (const Node& node : graph.nodes | std::views::reverse) add(node);
  }

  Precision of(ColumnId column) const { return needs_[column]; }

 private:
  void raise(ColumnId column, Precision need) { needs_[column] = std::max(needs_[column], need); }

  static Precision need_of_arguments(const Expr& call, Precision own, bool is_feature) {
    if (call.function->notation == Notation::cast) {
      if (call.type == DType::f64) return Precision::f64;
      // Elsewhere an implicit cast to f32 follows from the argument's type, and might not if that changed.
      return call.type == DType::f32 && (is_feature || call.function != &implicit_cast_function()) ? Precision::f32
                                                                                                   : Precision::integer;
    }
    if (std::ranges::any_of(call.arguments, is_literal_beyond_f64)) return Precision::integer;
    const bool has_literal = std::ranges::count(call.arguments, Expr::Form::literal, &Expr::form) != 0;
    if (is_call_of(call, {"is null"})) return Precision::f32;
    if (has_literal && is_call_of(call, {"<", "<=", ">", ">=", "=", "<>"})) return Precision::f64;
    // The difference of two large integers, such as times in nanoseconds, is in the digits that a float drops.
    const bool is_same_for_floats = is_call_of(call, {"+", "*", "abs", "coalesce", "case", "least", "greatest"}) ||
                                    (has_literal && is_call_of(call, {"-"}));
    return is_same_for_floats && call.type.is_integer() ? std::max(own, Precision::f64) : Precision::integer;
  }

  void add(const Expr& expr, Precision need, bool is_feature = false) {
    if (expr.form == Expr::Form::column) raise(expr.column, need);
    for (const ExprPtr& argument : expr.arguments) add(*argument, need_of_arguments(expr, need, is_feature));
  }

  void add(const Node& node) {
    if (const auto* project = node.as<Project>()) {
      for (const Definition& each : project->definitions | std::views::reverse) add(*each.value, of(each.column));
      return;
    }
    const bool takes_features = node.as<Pack>() != nullptr || node.as<Model>() != nullptr;
    for_each_expression(node, [&](const ExprPtr& expr) { add(*expr, Precision::integer, takes_features); });
    if (const auto* join = node.as<Join>()) {
      for (const ColumnId key : join->right_keys) raise(key, Precision::integer);
      for (const Join::Payload& each : join->payload) raise(each.right, of(each.column));
    }
    if (const auto* concat = node.as<Concat>()) {
      for (const ColumnId source : concat->sources | std::views::join) raise(source, Precision::integer);
    }
  }

  std::vector<Precision> needs_;
};

}  // namespace

std::map<ColumnId, DType> integers_used_as_floats(const TypedGraph& graph) {
  const PrecisionNeeds needs(graph);
  std::map<ColumnId, DType> floats;
  for (const Node& node : graph.nodes) {
    for (const ColumnId column : node.as<Read>() != nullptr ? defined_columns(node) : std::vector<ColumnId>()) {
      const Precision need = needs.of(column);
      if (graph.columns[column].type.dtype.is_integer() && (need == Precision::f32 || need == Precision::f64))
        floats.emplace(column, need == Precision::f32 ? DType::f32 : DType::f64);
    }
  }
  return floats;
}

}  // namespace graphynx
