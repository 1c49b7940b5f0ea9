#pragma once

#include <graphynx/inspect.hpp>

#include "console.hpp"

namespace graphynx::cli {

std::string inspection_text(const std::filesystem::path& path, const ReadOptions& given, const Inspection& found,
                            const Console& console);
std::string inspection_json(const Inspection& found);

}  // namespace graphynx::cli
