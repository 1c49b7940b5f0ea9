#pragma once

#include "formats/format.hpp"

namespace graphynx {

struct DetectedFormat {
  // One that can read.
  const Format& format;
  // It holds nothing but blanks or a byte order mark, so only its name speaks for that format.
  bool is_empty;
};

// By a file's first bytes, and failing that its name. Fills in its size, fingerprint, compression and pipe. Throws
// DataError for a format that we lack.
DetectedFormat detect_format(SourceFile& file, const ReadOptions& options);

}  // namespace graphynx
