#include "base/portable.hpp"

#include <utf8proc.h>

namespace graphynx {

u32 gx_change_code_case(GxContext* /*cx*/, u32 code, bool upper) {
  const auto point = static_cast<utf8proc_int32_t>(code);
  return static_cast<u32>(upper ? utf8proc_toupper(point) : utf8proc_tolower(point));
}

}  // namespace graphynx
