#pragma once

#include "operators/by_key/workspace.hpp"

namespace graphynx {

// Neighbouring rows that are all the rows of their keys: a run's worth of several keys, or any number of one.
struct KeyCluster {
  RowRange rows;
  bool has_one_key;
};

// All columns are keys. Empty unless the rows are sorted by them.
std::vector<KeyCluster> find_clusters(const RowSequence& keys, const Workspace& workspace);

}  // namespace graphynx
