#include "backends/webgpu/direct/spirv.hpp"

#include <fmt/format.h>

#include <cstring>
#include <graphynx/error.hpp>
#include <span>

namespace graphynx::webgpu::detail {
namespace {

constexpr std::size_t header_words = 5;
enum Opcode : u16 { entry_point_op = 15, execution_mode_op = 16 };
constexpr u32 local_size_mode = 17;

}  // namespace

bool starts_like_spirv(std::string_view bytes) { return bytes.starts_with("\x03\x02\x23\x07"); }

std::vector<u32> spirv_words(std::string_view bytes, std::string_view name) {
  const auto refusal = [&](std::string_view why) {
    return DeviceError(fmt::format("{} is not SPIR-V: {}", name, why), "compile it again, and check it with spirv-val");
  };
  if (!starts_like_spirv(bytes)) throw refusal("it does not start with the little-endian magic number");
  if (bytes.size() % sizeof(u32) != 0 || bytes.size() < header_words * sizeof(u32)) throw refusal("it is cut short");
  std::vector<u32> words(bytes.size() / sizeof(u32));
  std::memcpy(words.data(), bytes.data(), bytes.size());
  for (std::size_t at = header_words; at < words.size(); at += words[at] >> 16) {
    if (words[at] >> 16 == 0 || words[at] >> 16 > words.size() - at)
      throw refusal(fmt::format("the instruction at word {} is cut short", at));
  }
  return words;
}

std::optional<u32> spirv_workgroup_size(const std::vector<u32>& words, std::string_view entry_point) {
  std::optional<u32> function;
  for (std::size_t at = header_words; at < words.size(); at += words[at] >> 16) {
    const std::span<const u32> operands = std::span(words).subspan(at + 1, (words[at] >> 16) - 1);
    const auto opcode = static_cast<u16>(words[at]);
    if (opcode == entry_point_op && operands.size() > 2) {
      const std::string_view rest(reinterpret_cast<const char*>(&operands[2]), (operands.size() - 2) * sizeof(u32));
      if (rest.substr(0, rest.find('\0')) == entry_point) function = operands[1];
    }
    if (opcode == execution_mode_op && operands.size() == 5 && operands[0] == function &&
        operands[1] == local_size_mode)
      return operands[3] == 1 && operands[4] == 1 ? std::optional(operands[2]) : std::nullopt;
  }
  return {};
}

}  // namespace graphynx::webgpu::detail
