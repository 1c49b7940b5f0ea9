#include "backends/webgpu/workgroup_size.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "backends/webgpu/direct/spirv.hpp"

namespace graphynx::webgpu {
namespace {

using Size = std::array<u32, 3>;

// Words and single marks, without comments.
std::vector<std::string_view> tokens_of(std::string_view source) {
  const auto is_in_word = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c > 0x7F; };
  std::vector<std::string_view> tokens;
  for (int depth = 0; !source.empty();) {
    std::size_t size = std::max<std::size_t>(std::ranges::find_if_not(source, is_in_word) - source.begin(), 1);
    if (source.starts_with("/*") || (depth > 0 && source.starts_with("*/"))) {
      depth += source[0] == '/' ? 1 : -1;
      size = 2;
    } else if (depth == 0 && source.starts_with("//")) {
      size = std::min(source.find_first_of("\r\n"), source.size());
    } else if (depth == 0 && std::isspace(static_cast<unsigned char>(source[0])) == 0) {
      tokens.push_back(source.substr(0, size));
    }
    source.remove_prefix(size);
  }
  return tokens;
}

std::optional<Size> plain_arguments(std::span<const std::string_view> tokens) {
  Size size{1, 1, 1};
  for (std::size_t i = 0; i < 3 && 2 * i + 1 < tokens.size() && tokens[2 * i] != ")"; ++i) {
    const std::string_view digits = tokens[2 * i].substr(0, tokens[2 * i].find_first_of("iu"));
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), size.at(i));
    if (error != std::errc() || end != digits.data() + digits.size()) return {};
    if (tokens[2 * i + 1] == ")") break;
    if (tokens[2 * i + 1] != ",") return {};
  }
  return size;
}

std::optional<Size> wgsl_workgroup_size(std::string_view source, std::string_view entry) {
  const std::vector<std::string_view> tokens = tokens_of(source);
  std::optional<Size> size;
  for (std::size_t at = 0; at + 3 < tokens.size(); ++at) {
    if (tokens[at] == "@" && tokens[at + 1] == "workgroup_size")
      size = plain_arguments(std::span(tokens).subspan(at + 3));
    if (tokens[at] == "fn" && tokens[at + 1] == entry) return size;
  }
  return {};
}

}  // namespace

Extent workgroup_size_of(const KernelStep::Version& version, const std::string& entry,
                         const std::optional<Extent>& given) {
  const std::string name = version.path.string();
  const std::optional<Size> stated = detail::starts_like_spirv(*version.code)
                                         ? detail::spirv_workgroup_size(detail::spirv_words(*version.code, name), entry)
                                         : wgsl_workgroup_size(*version.code, entry);
  if (!stated && !given)
    throw PipelineError(name + " does not state its workgroup size as a plain number",
                        "give the step `workgroup_size`");
  if (!stated) return *given;
  const auto [x, y, z] = *stated;
  if (given && Size{given->x, given->y, given->z} != *stated)
    throw PipelineError(fmt::format("`workgroup_size` is {} by {} by {}, but {} has {} by {} by {}", given->x, given->y,
                                    given->z, name, x, y, z),
                        "make them agree");
  return {x, y, z};
}

}  // namespace graphynx::webgpu
