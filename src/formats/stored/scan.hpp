#pragma once

#include "formats/scan.hpp"

namespace graphynx::stored {

std::unique_ptr<Scan> make_scan(ScanRequest request);

}  // namespace graphynx::stored
