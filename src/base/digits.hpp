#pragma once

#include "base/numbers.hpp"

// Numbers to text, eight digits at a time. Each returns the end of its text, and may write 7 bytes past that.
namespace graphynx {

char* format_unsigned(u64 value, char* out);
char* format_signed(i64 value, char* out);
// The fewest digits that read back the same. A point or an exponent makes them read back as a float.
char* format_float(f32 value, char* out);
char* format_float(f64 value, char* out);

}  // namespace graphynx
