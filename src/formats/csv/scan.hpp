#pragma once

#include "formats/scan.hpp"

namespace graphynx::csv {

std::unique_ptr<Scan> make_scan(ScanRequest request);

}  // namespace graphynx::csv
