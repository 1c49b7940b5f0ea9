#pragma once

#include "formats/decoded.hpp"

namespace graphynx::json {

std::unique_ptr<Decoder> make_decoder(DecodeRequest request);

}  // namespace graphynx::json
