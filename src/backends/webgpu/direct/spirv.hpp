#pragma once

#include <array>
#include <optional>
#include <string_view>
#include <vector>

#include "base/numbers.hpp"

namespace graphynx::webgpu::detail {

bool starts_like_spirv(std::string_view bytes);
// Throws DeviceError unless SPIRV-Tools finds it valid. wgpu aborts on some modules that are not.
std::vector<u32> spirv_words(std::string_view bytes, std::string_view name);
// If the entry point states it as constants.
std::optional<std::array<u32, 3>> spirv_workgroup_size(const std::vector<u32>& words, std::string_view entry_point);

}  // namespace graphynx::webgpu::detail
