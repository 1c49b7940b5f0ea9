#pragma once

#include "formats/scan.hpp"

namespace graphynx::json {

std::unique_ptr<Scan> make_scan(ScanRequest request);

}  // namespace graphynx::json
