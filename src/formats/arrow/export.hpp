#pragma once

#include <graphynx/table.hpp>

#include "formats/arrow/c_data.hpp"

// From our layout to Arrow's: a table is a struct, and a tensor a fixed-size list.
namespace graphynx::arrow {

void export_schema(const Schema& fields, ArrowSchema& schema);
// Numbers and text are not copied.
void export_table(Table table, ArrowArray& array);

}  // namespace graphynx::arrow
