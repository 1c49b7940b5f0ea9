#pragma once

#include <graphynx/scorer.hpp>
#include <map>

#include "graph/nodes.hpp"

namespace graphynx::serving {

// One flow, from one Input to one Write. If its rows can be traced to those of the request, the Write's last column is
// their origin.
struct ServedGraph {
  TypedGraph graph;
  Schema input;
  Schema output;
  bool has_origin = false;
  // The `nulls` of the read that the requests replace.
  std::vector<std::string> nulls = {};
  // As in `Spelling`.
  std::vector<std::string> plain_numbers = {};
  // By place in `input`, the columns whose text the read parses in a way of its own: with a decimal comma, an order of
  // day and month, a zone that must be there, or other words for null.
  std::map<std::size_t, SourceColumn> spelt_columns = {};
};

ServedGraph served_graph(Script script, const ScorerOptions& options, const RunOptions& run_options);

}  // namespace graphynx::serving
