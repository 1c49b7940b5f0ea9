#pragma once

#include "expr/catalog.hpp"
#include "expr/syntax.hpp"

namespace graphynx {

using Acceptance = std::function<bool(Arguments)>;

// What the names in an expression mean.
class Scope {
 public:
  virtual ~Scope() = default;

  // Throws PipelineError if there is no such column.
  virtual ExprPtr column(const std::string& name) = 0;
  // The meaning of a whole subtree, such as an aggregate, where the scope gives it one. Else null.
  virtual ExprPtr intercept(const Syntax& syntax) = 0;
  // Told of each use of values before it is checked, so that types which are only guessed can follow their use.
  virtual void observe(Arguments arguments, const Acceptance& accepts, bool orders) = 0;
};

[[noreturn]] void refuse_function(const std::string& name, std::vector<std::string> other_names);

// Resolves names and types. Throws PipelineError.
ExprPtr bind_expression(const Syntax& syntax, Scope& scope);
ExprPtr bind_call(const std::string& name, std::vector<ExprPtr> arguments, Scope& scope);

// Checks the arguments of a call, converts them, and returns the type of its result.
DType apply_typing(std::string_view name, const Typing& typing, std::vector<ExprPtr>& arguments, Scope& scope);

// Throws unless the expression is one value a row, and so not a whole tensor.
void require_scalar(const Expr& expr);
// Throws if its values cannot be put in order.
void require_order(const Expr& expr);

// "`qty` (text)", for messages.
std::string describe_typed(const Expr& expr);
// The arguments as they would be if the column at `index` had another type.
std::vector<ExprPtr> with_type(Arguments arguments, std::size_t index, const DType& type);
// What to do when these arguments have the wrong types.
std::string conversion_hint(Arguments arguments, const Acceptance& accepts);

}  // namespace graphynx
