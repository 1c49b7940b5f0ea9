#pragma once

#include "columns/cell_style.hpp"
#include "expr/catalog.hpp"

// What a read does to cells, as expressions, for a column that has to stay text.
namespace graphynx {

// A cell that does not fit is a fault, or null if it `may_fail`.
ExprPtr parse_cells(const ExprPtr& text, const DType& type, const CellStyle& style, bool may_fail);

// `NA` and its like become null.
ExprPtr without_null_words(const ExprPtr& text);
const Function& null_words_function();

}  // namespace graphynx
