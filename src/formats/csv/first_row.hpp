#pragma once

#include "formats/csv/table_body.hpp"

namespace graphynx::csv {

enum class FirstRow : u8 { header, either, data };

// A second look at a line that has the place and the shape of a header, since to take a row for one loses it.
FirstRow role_of_first_row(const SampledRecord& record, const TableBody& body);

}  // namespace graphynx::csv
