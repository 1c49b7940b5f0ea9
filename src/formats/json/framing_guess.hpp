#pragma once

#include "formats/csv/file_head.hpp"

namespace graphynx::json {

// Finds where a file's records are, and leaves the head before the first. Returns a note, or nothing. Throws DataError
// for a file that is one object and no plain row.
std::string guess_framing(csv::FileHead& head, SourceFile& file, const ReadOptions& options);

}  // namespace graphynx::json
