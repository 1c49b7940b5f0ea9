#pragma once

#include "formats/format.hpp"

namespace graphynx::parquet {

const Format& format();

}  // namespace graphynx::parquet
