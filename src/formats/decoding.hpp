#pragma once

#include "formats/scan.hpp"

// What the formats that the host decodes have in common.
namespace graphynx {

// The first fault of each bad row, by its place in the batch.
using BadPlaces = std::map<std::size_t, BadRow>;

// A column that the file has no values for: what its folders say, or null. Every row is bad if that does not fit.
Vector constant_column(const ScanRequest& request, const SourceFile& file, u32 position, std::size_t rows,
                       BadPlaces& bad);
BadRow bad_cell(u32 step, const SourceColumn& column, std::string_view value, std::string hint);
Chunk without_rows(const Chunk& rows, const BadPlaces& bad);

}  // namespace graphynx
