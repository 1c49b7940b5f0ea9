#pragma once

#include "formats/decoding.hpp"
#include "graph/stored_table.hpp"

namespace graphynx::stored {

// All rows of a table in memory, as these columns. A value that does not fit is null, and its row is in `bad`.
Table conformed(const StoredTable& table, const std::string& name, const Schema& columns, BadPlaces& bad,
                const std::vector<std::string>& plain_numbers = {});

}  // namespace graphynx::stored
