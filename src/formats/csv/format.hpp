#pragma once

#include "formats/format.hpp"

namespace graphynx::csv {

const Format& format();

}  // namespace graphynx::csv
