#pragma once

#include "base/portable.hpp"

namespace graphynx {

// The kinds of state that aggregate functions are made of. base/portable/accumulators.h describes their words.
enum class Accumulation : u8 {
  count = GX_COUNT,
  signed_sum = GX_SUM_SIGNED,
  unsigned_sum = GX_SUM_UNSIGNED,
  float_sum = GX_SUM_FLOAT,
  largest = GX_LARGEST,
  first = GX_FIRST,
  last = GX_LAST,
  first_text = GX_FIRST_TEXT,
  last_text = GX_LAST_TEXT,
  // Only the host has the kinds from here on. These two are a reference and the room behind it.
  least_text,
  greatest_text,
  // As `largest`. The next accumulator is a `first` or a `first_text`, and takes only the rows with that largest word.
  ranking,
};

}  // namespace graphynx
