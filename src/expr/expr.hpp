#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "columns/words.hpp"
#include "expr/exact.hpp"

namespace graphynx {

// Names a column for the whole graph, whatever it is called along the way.
using ColumnId = u32;

struct Function;
struct Expr;
using ExprPtr = std::shared_ptr<const Expr>;

// A typed scalar expression. Every conversion in it is an explicit cast.
struct Expr {
  enum class Form : u8 { literal, column, call };

  Form form = Form::literal;
  DType type = {};

  // A literal; empty for null.
  std::optional<Scalar> value = {};
  // A literal as it was written takes its type from its neighbours: `x + 1`, `day > '2024-01-01'`.
  bool is_flexible = false;
  std::optional<Exact> exact = {};

  // A column, or one element of a tensor column. `width` is the elements that this expression stands for.
  ColumnId column = 0;
  std::string name = {};
  std::optional<u32> element = {};
  std::size_t width = 1;

  const Function* function = nullptr;
  std::vector<ExprPtr> arguments = {};

  bool is_whole_column() const { return form == Form::column && !element; }
};

ExprPtr make_literal(DType type, std::optional<Scalar> value);
ExprPtr make_column(ColumnId column, std::string name, DType type, std::size_t width = 1);
ExprPtr make_element(const Expr& tensor, u32 element);
ExprPtr make_call(const Function& function, DType type, std::vector<ExprPtr> arguments);

// As SQL. With `by_id`, two expressions print alike exactly when they are the same.
std::string to_string(const Expr& expr, bool by_id = false);
// For a message: only the outer calls, with `...` for those deeper in.
std::string abridged(const Expr& expr);

// Null if it uses none.
const Expr* first_column(const Expr& expr);
void for_each_column(const Expr& expr, const std::function<void(const Expr&)>& visit);
// Replaces each node by what `change` makes of it, leaves first.
ExprPtr rewrite(const ExprPtr& expr, const std::function<ExprPtr(const ExprPtr&)>& change);

}  // namespace graphynx
