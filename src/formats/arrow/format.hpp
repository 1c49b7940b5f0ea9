#pragma once

#include "formats/format.hpp"

namespace graphynx::arrow {

const Format& format();

}  // namespace graphynx::arrow
