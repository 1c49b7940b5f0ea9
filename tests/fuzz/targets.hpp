#pragma once

#include <filesystem>
#include <string_view>

namespace graphynx::fuzz {

// Gives the bytes to the parser of that name: csv, json, expression, pipeline, npy, safetensors, model or delta. It
// may use the folder. A refusal is as good as a result, so it throws only for a fault of graphynx.
void try_input(std::string_view target, std::string_view bytes, const std::filesystem::path& folder);

}  // namespace graphynx::fuzz
