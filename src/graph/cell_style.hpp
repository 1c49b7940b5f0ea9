#pragma once

#include "core/numbers.hpp"

namespace graphynx {

// How a column spells numbers: with a decimal point alone, with commas for thousands too, or the other way round.
enum class Marks : u8 { plain, point, comma };

struct CellStyle {
  Marks marks = Marks::plain;
  // A GX_ORDER code, which is a DateOrder or 0.
  u8 order = 0;
  // The user gave it, or cells that fit nothing else did.
  bool is_sure = false;

  bool operator==(const CellStyle&) const = default;
};

}  // namespace graphynx
