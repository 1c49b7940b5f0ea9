#pragma once

#include <graphynx/backend.hpp>
#include <map>

#include "operators/resources.hpp"

namespace graphynx {

// What a run tells our own back ends about a stage, beside its StageSetup.
struct detail::StageContext {
  Resources resources;
  // The right side of each join, in the order of the steps: its keys, then its other columns.
  std::vector<std::shared_ptr<const RowStore>> join_sides = {};
  // By input column, whether no row of this run is null there. It is empty if nothing is known.
  std::vector<bool> is_never_null = {};
  // By output, where an aggregate may put its groups from any thread, in place of emitting them.
  std::map<std::size_t, RowStore*> results = {};
};

using detail::StageContext;

}  // namespace graphynx
