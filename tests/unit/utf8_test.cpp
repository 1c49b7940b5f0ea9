#include "base/utf8.hpp"

#include <gtest/gtest.h>
#include <utf8proc.h>

#include <array>

namespace graphynx {
namespace {

bool reference_is_utf8(std::string_view text) {
  for (utf8proc_int32_t code = 0; !text.empty();) {
    const utf8proc_ssize_t size = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                                                   static_cast<utf8proc_ssize_t>(text.size()), &code);
    if (size <= 0) return false;
    text.remove_prefix(size);
  }
  return true;
}

TEST(VectorKernels, Utf8IsCheckedForEveryLeadAtEveryPlace) {
  constexpr std::array followers{0x41, 0x80, 0x8F, 0x90, 0x9F, 0xA0, 0xBF, 0xC2};
  std::size_t place = 0;
  for (int lead = 0x7F; lead <= 0xFF; ++lead) {
    for (std::size_t choice = 0; choice < 512; ++choice) {
      const std::string code{static_cast<char>(lead), static_cast<char>(followers.at(choice % 8)),
                             static_cast<char>(followers.at(choice / 8 % 8)),
                             static_cast<char>(followers.at(choice / 64))};
      for (std::size_t size = 1; size <= code.size(); ++size) {
        const std::string start = std::string(++place % 139, 'a') + code.substr(0, size);
        for (const std::string& text : {start, start + std::string(70, 'z')})
          ASSERT_EQ(is_utf8(text), reference_is_utf8(text)) << testing::PrintToString(text);
      }
    }
  }
}

TEST(Utf8, RepairEscapesOnlyTheBadBytes) {
  EXPECT_EQ(repair_utf8("caf\xC3\xA9 \xE9 \xED\xA0\x80."), "caf\xC3\xA9 \\xe9 \\xed\\xa0\\x80.");
  EXPECT_EQ(repair_utf8(""), "");
}

}  // namespace
}  // namespace graphynx
