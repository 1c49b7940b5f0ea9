#pragma once

#include "formats/decoded.hpp"

namespace graphynx::stored {

std::unique_ptr<Decoder> make_decoder(DecodeRequest request);

}  // namespace graphynx::stored
