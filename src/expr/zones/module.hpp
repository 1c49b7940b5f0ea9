#pragma once

#include <cstdint>
#include <string>
#include <vector>

// Abseil reads the files of time zones, in a module that is loaded when a pipeline names a zone. The C++ library's own
// reader is too new for most systems, and that of GCC 15 misplaces hundreds of changes of offset.
namespace graphynx::zones {

// In seconds. It lasts until the next one starts.
struct Period {
  std::int64_t start;
  std::int64_t offset;
};

// The periods of a TZif file from `first` until `end`. There are none if the file cannot be read.
using ReadPeriods = std::vector<Period> (*)(const std::string& absolute_path, std::int64_t first, std::int64_t end);

}  // namespace graphynx::zones
