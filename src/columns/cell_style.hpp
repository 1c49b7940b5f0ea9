#pragma once

#include "base/numbers.hpp"

namespace graphynx {

// How numbers use points and commas.
enum class Marks : u8 {
  // A decimal point, and no mark for thousands.
  plain,
  // A decimal point, and commas for thousands.
  point,
  // A decimal comma, and points for thousands.
  comma,
  // Nothing tells, so a cell fits only if it has one reading: `1,5` does, and `1,204` does not.
  unknown,
};

// Whether the cells of a timestamp name a zone. A date alone suits all three.
enum class Zones : u8 { either, never, always };

// How the cells of one column are spelt in one file.
struct CellStyle {
  Marks marks = Marks::plain;
  // A GX_ORDER code, which is a DateOrder or 0.
  u8 order = 0;
  // The user gave the marks or the order, or cells that fit nothing else did.
  bool is_sure = false;
  Zones zones = Zones::either;
  // The `unit_of` the cells that have a currency or a percent sign. A declared type takes any.
  u32 unit = 0;

  bool operator==(const CellStyle&) const = default;
};

}  // namespace graphynx
