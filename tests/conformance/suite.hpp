#pragma once

#include <gtest/gtest.h>

#include <string>
#include <vector>

namespace graphynx::test {

// The parameter is a device. A test on one that is absent is skipped.
class OnEachDevice : public testing::TestWithParam<std::string> {
 public:
  static std::vector<std::string> devices();
  static std::string label(const testing::TestParamInfo<std::string>& info);

 protected:
  void SetUp() override;
};

// NOLINTBEGIN(bugprone-macro-parentheses)
#define CONFORMANCE_SUITE(Name) \
  using Name = OnEachDevice;    \
  INSTANTIATE_TEST_SUITE_P(, Name, testing::ValuesIn(OnEachDevice::devices()), OnEachDevice::label)
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace graphynx::test
