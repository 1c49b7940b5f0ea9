#pragma once

#include "operators/aggregate/group_table.hpp"

// Adding to the states of a table's groups.
namespace graphynx {

// The block has a live row.
void add_rows(GroupTable& table, const GroupBlock& block);
// For rows whose entries are known. Those of entry 0 are left out.
void update_states(GroupTable& table, const GroupBlock& block, const u32* entries);

void merge_groups(GroupTable& table, const PartialGroups& groups);

}  // namespace graphynx
