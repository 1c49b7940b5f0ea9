#pragma once

#include "graph/nodes.hpp"

// Whether all of some conditions over a read's columns may hold for any row in a part of its source. Where these cannot
// tell, they say yes.
namespace graphynx {

// By the names of the file's folders, and the columns that it lacks.
bool may_hold_in_file(std::span<const ExprPtr> conditions, const Read& read, const SourceFile& file);
// By the statistics that the file stores.
bool may_hold_in_group(std::span<const ExprPtr> conditions, const Read& read, const SourceFile& file, u32 group);
// A declared type is checked in every row, so no row group may then be passed over.
bool may_skip_groups(const Source& source);

}  // namespace graphynx
