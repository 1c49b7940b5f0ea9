#pragma once

#include "formats/csv/file_head.hpp"

namespace graphynx::json {

// Finds where a file's records are, and leaves the head before the first. Throws DataError for a file that is one
// object and no plain row. If it guesses that the rows are an array in such an object, it returns that array's name.
// `usual_array` is the name that other files have, which holds the rows here too, even if it is empty.
std::string guess_framing(csv::FileHead& head, SourceFile& file, const ReadOptions& options,
                          const std::string& usual_array);

}  // namespace graphynx::json
