#pragma once

#include "formats/format.hpp"

namespace graphynx::npy {

const Format& format();

}  // namespace graphynx::npy
