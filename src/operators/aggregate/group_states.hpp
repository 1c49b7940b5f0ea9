#pragma once

#include "operators/aggregate/group_table.hpp"

// Adding to the states of a table's groups.
namespace graphynx {

// The block has a live row.
void add_rows(GroupTable& table, const GroupBlock& block);
// For rows whose entries are known. Those of entry 0 are left out.
void update_states(GroupTable& table, const GroupBlock& block, const u32* entries);

void merge_groups(GroupTable& table, const PartialGroups& groups);
// For groups whose entries are known. `others` are whole entries of another table, whose texts are in `bytes`.
void merge_states(GroupTable& table, std::span<const u32> entries, const u64* others, const u8* bytes);

}  // namespace graphynx
