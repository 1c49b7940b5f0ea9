#pragma once

#include <string_view>

namespace graphynx::gpu {

// The text of a file of `base/portable` or of a back end's `library`, by its bare name. The build generates this.
std::string_view embedded_source(std::string_view file_name);

}  // namespace graphynx::gpu
