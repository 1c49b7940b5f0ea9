#pragma once

#include <string_view>

#include "base/numbers.hpp"

namespace graphynx {

// The facts about a node from which the planner, the runtime and a cluster decide how to treat it.
struct NodeTraits {
  enum class Execution : u8 {
    // Row code, in one stage with its neighbours.
    fused,
    own_stage,
    // The host gathers the inputs and then streams the result. The node is in no stage, and uses whole columns only.
    blocking,
    // The node starts a flow with columns that the host has made, and so is in no stage.
    fed_by_host,
  };
  enum class Rows : u8 {
    // Each row comes out once, unless it is a bad row.
    kept,
    picked,
    repeated,
    // New rows take the place of the input's, and none of its columns pass.
    grouped,
  };
  // What the node does in a job whose input is divided into parts.
  enum class InParts : u8 { independent, merged, refused };

  Execution execution;
  Rows rows;
  InParts in_parts;
  // Whether filtering its first input gives the same rows as filtering its result.
  bool commutes_with_filters = false;
  // The node runs though nothing uses its rows.
  bool is_sink = false;
  // The node may find bad rows even if none of its expressions does.
  bool can_fault = false;
  // The node computes nothing that would suit a device.
  bool belongs_on_host = false;
  // For `InParts::refused`. The remedy may be left to a default.
  std::string_view refusal = {};
  std::string_view remedy = {};
};

// Of a node that adds columns to each row.
inline constexpr NodeTraits row_by_row{NodeTraits::Execution::fused, NodeTraits::Rows::kept,
                                       NodeTraits::InParts::independent, true};

}  // namespace graphynx
