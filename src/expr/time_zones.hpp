#pragma once

#include <string>

namespace graphynx {

// As `gx_shift_by_zone` takes them: from instants to clock times, or back. Throws PipelineError for an unknown name.
const std::string& zone_changes(const std::string& name, bool is_to_utc);

}  // namespace graphynx
