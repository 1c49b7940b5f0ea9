#pragma once

#include "graph/source_file.hpp"
#include "io/file.hpp"

// A text file's header is read when the graph is built, and its rows when it runs. They must be of the same file.
namespace graphynx::csv {

// It changes if the file is replaced or written to. It is never 0.
u64 fingerprint_of(const File& file);

// Throws DataError if the file is not the one whose head was read.
File open_unchanged(const SourceFile& file);

}  // namespace graphynx::csv
