#pragma once

#include <set>

#include "graph/nodes.hpp"

// The binder adapts a column of a guessed type to each use. It does not once a fit has fixed that type.
namespace graphynx {

// The columns of integers that are spelt as text where they meet it, as in a join or `coalesce`.
std::set<ColumnId> columns_that_meet_text(const TypedGraph& graph);

// The columns that some function takes, but for those that it compares with a word such as `NA`.
std::set<ColumnId> columns_that_may_drop_null_words(const TypedGraph& graph);

// Of two bindings of one script. Throws PipelineError if only the first parses some text, as it does to order codes.
void require_same_parsing(const TypedGraph& guessed, const TypedGraph& fixed);

}  // namespace graphynx
