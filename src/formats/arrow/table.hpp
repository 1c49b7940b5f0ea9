#pragma once

#include "formats/arrow/module.hpp"
#include "graph/source.hpp"

namespace graphynx::arrow {

// As `Format::sniff`, for a format that the module reads.
Source sniff_with(Codec Module::* codec, Source source);

}  // namespace graphynx::arrow
