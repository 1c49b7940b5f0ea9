#pragma once

#include "formats/csv/table_body.hpp"

namespace graphynx::csv {

enum class FirstRow : u8 { header, either, data };

// A second look at a line that has the place and the shape of a header, since to take a row for one loses it.
FirstRow role_of_first_row(const SampledRecord& record, const TableBody& body);

// It has a word such as `id` or `name`, and not in a column of such words, as a list of keys and values has.
bool has_usual_name(const SampledRecord& record, const TableBody& body);

// Such as `id,1,2`, which has the shape of a row.
bool is_name_and_numbered_columns(const SampledRecord& record, const TableBody& body);

}  // namespace graphynx::csv
