#pragma once

#include "expr/bind.hpp"
#include "graph/nodes.hpp"
#include "models/ops/categories.hpp"

// How the values of a column are compared with categories.
namespace graphynx {

// What a column's cells are, as far as that is sure whatever dirt is among them.
enum class Contents : u8 { unknown, numbers, text };

// Null unless it is a column of a file, with a type that is only guessed.
const SourceColumn* guessed_source_of(const TypedGraph& graph, const Expr& column);
Contents contents_of(const TypedGraph& graph, const Expr& column);

// A column that is mostly numbers, as numbers, even if another step needs its text. Any other value stays as it is.
ExprPtr as_countable(ExprPtr value, Scope& scope);

// Whether we would write a value of that type so.
bool is_spelling_of(const DType& type, const std::string& text);
// Numbers if all are spelt as we would spell them, and otherwise texts.
Categories categories_spelt(const std::vector<std::string>& spellings);
// No column of numbers or bools can match any of them.
bool are_words(const Categories& categories);
// The type that holds all the categories of that kind.
DType type_for(const Categories& categories, Category::Kind kind);

// Values of one type, each with the code of the category that it matches.
struct CategoryKeys {
  DType type;
  std::vector<Scalar> values = {};
  std::vector<u64> codes = {};
};

// The first that match a value count. A column of text has keys for each kind of category, and is cast to their types.
// Throws PipelineError if the column's type cannot tell the categories apart.
std::vector<CategoryKeys> keys_for(const Expr& column, const Categories& categories);

}  // namespace graphynx
