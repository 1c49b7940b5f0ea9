#pragma once

#include "formats/format.hpp"

namespace graphynx::json {

// They differ only in how they are written: as one array, or as an object on each line.
const Format& array_format();
const Format& lines_format();

}  // namespace graphynx::json
