#include "backends/webgpu/direct/spirv.hpp"

#include <fmt/format.h>
#include <spirv-tools/libspirv.h>

#include <cstring>
#include <graphynx/error.hpp>
#include <span>

#include "base/shared_library.hpp"

namespace graphynx::webgpu::detail {
namespace {

constexpr std::size_t header_words = 5;
enum Opcode : u16 { entry_point_op = 15, execution_mode_op = 16 };
constexpr u32 local_size_mode = 17;

class Validator {
 public:
  Validator() {
    constexpr const char* name = "libSPIRV-Tools-shared.so";
    std::string reason;
    std::optional<SharedLibrary> library = SharedLibrary::open(dependency_prefix() / "lib" / name);
    if (!library) library = SharedLibrary::open(name, &reason);
    if (!library)
      throw DeviceError("SPIR-V cannot be checked (" + reason + ")", "`conda install -c conda-forge spirv-tools`");
    library->bind(validate_, "spvValidateBinary");
    library->bind(destroy_diagnostic_, "spvDiagnosticDestroy");
    decltype(&spvContextCreate) create_context = nullptr;
    library->bind(create_context, "spvContextCreate");
    context_ = create_context(SPV_ENV_UNIVERSAL_1_6);
  }

  std::optional<std::string> fault_in(const std::vector<u32>& words) const {
    spv_diagnostic diagnostic = nullptr;
    if (validate_(context_, words.data(), words.size(), &diagnostic) == SPV_SUCCESS) return {};
    std::string fault = diagnostic != nullptr ? diagnostic->error : "it is invalid";
    destroy_diagnostic_(diagnostic);
    return fault.erase(fault.find_last_not_of('\n') + 1);
  }

 private:
  decltype(&spvValidateBinary) validate_ = nullptr;
  decltype(&spvDiagnosticDestroy) destroy_diagnostic_ = nullptr;
  spv_context context_ = nullptr;
};

}  // namespace

bool starts_like_spirv(std::string_view bytes) { return bytes.starts_with("\x03\x02\x23\x07"); }

std::vector<u32> spirv_words(std::string_view bytes, std::string_view name) {
  const auto refusal = [&](std::string_view why) {
    return DeviceError(fmt::format("{} is not valid SPIR-V: {}", name, why), "compile it again");
  };
  if (!starts_like_spirv(bytes)) throw refusal("it does not start with the little-endian magic number");
  if (bytes.size() % sizeof(u32) != 0 || bytes.size() < header_words * sizeof(u32)) throw refusal("it is cut short");
  std::vector<u32> words(bytes.size() / sizeof(u32));
  std::memcpy(words.data(), bytes.data(), bytes.size());
  static const Validator validator;
  if (const std::optional<std::string> fault = validator.fault_in(words)) throw refusal(*fault);
  return words;
}

std::optional<std::array<u32, 3>> spirv_workgroup_size(const std::vector<u32>& words, std::string_view entry_point) {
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
      return std::array{operands[2], operands[3], operands[4]};
  }
  return {};
}

}  // namespace graphynx::webgpu::detail
