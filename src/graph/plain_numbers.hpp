#pragma once

#include "graph/nodes.hpp"

// The columns of `Spelling::plain_numbers` keep two habits of a guessed column, though their type is fixed. In one of
// integers, a code such as `02134` is a bad row. In one that a few stray words made text, `NA` and its like are null.
namespace graphynx {

// For each read that has such columns. It comes after binding, so that no use can change their types.
void apply_plain_numbers(TypedGraph& graph);
// The part for text, after a read or an input. The nodes that follow move up by one, if any column is text.
void drop_null_words_after(TypedGraph& graph, NodeId source, const std::vector<std::string>& columns);

}  // namespace graphynx
