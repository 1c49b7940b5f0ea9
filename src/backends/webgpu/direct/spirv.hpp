#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "core/numbers.hpp"

namespace graphynx::webgpu::detail {

bool starts_like_spirv(std::string_view bytes);
// Throws DeviceError unless the bytes are a header and whole instructions.
std::vector<u32> spirv_words(std::string_view bytes, std::string_view name);
// Of an entry point whose workgroup is one line of a constant size.
std::optional<u32> spirv_workgroup_size(const std::vector<u32>& words, std::string_view entry_point);

}  // namespace graphynx::webgpu::detail
