// Where an AutoKernel ends up, and which devices run ordinary functions.

#include <gmock/gmock.h>

#include <graphynx/devices.hpp>

#include "kernels/emitted.hpp"
#include "kernels/streams.hpp"
#include "unit/refusal.hpp"

namespace graphynx::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

KERNEL_SUITE(Choice);

constexpr auto twice = map<int>("twice", [](auto x) { return 2 * x; });
constexpr auto never_emitted = map<int>("never_emitted", [](int x) { return x < 0 ? -x : x; });

TEST(AutoKernel, TakesTheFirstGpuOrElseQuietlyTheCpu) {
  const std::vector<DeviceInfo> all = devices();
  const auto first = std::ranges::find_if(all, [](const DeviceInfo& device) { return device.usable && device.is_gpu; });
  const AutoKernel<twice> kernel({.strict = true});
  std::vector data{1, 2};
  kernel.run(data);
  EXPECT_THAT(data, ElementsAre(2, 4));
  EXPECT_EQ(kernel.device(), first != all.end() ? first->name : "cpu");
  EXPECT_EQ(AutoKernel<twice>({.strict = true, .devices = {"cuda:99", "cpu", "cuda:0"}}).device(), "cpu");
  EXPECT_TRUE(refused([] { AutoKernel<twice>({.devices = {"cdua"}}); }, {"no device", "cuda:0"}));
  EXPECT_THROW(Stream<Cuda>(99), DeviceError);
}

TEST_P(Choice, ADeviceThatCannotLoadTheKernelIsAWarningOrAnError) {
  if (is_host() || has_windows()) GTEST_SKIP() << "this is for devices";
  std::vector<std::string> warnings;
  const AutoOptions options{.devices = {GetParam()},
                            .warn = [&](const std::string& warning) { warnings.push_back(warning); }};
  EXPECT_EQ(AutoKernel<twice>(options).device(), GetParam());

  const AutoKernel<never_emitted> kernel(options);
  std::vector data{-1, 2};
  kernel.run(data);
  EXPECT_THAT(data, ElementsAre(1, 2));
  EXPECT_EQ(kernel.device(), "cpu");
  const auto says_why = AllOf(HasSubstr(GetParam()), HasSubstr("never_emitted"), HasSubstr("generic"));
  EXPECT_THAT(warnings, ElementsAre(says_why));
  EXPECT_THAT([] { AutoKernel<never_emitted>({.strict = true, .devices = {GetParam()}}); },
              ThrowsMessage<DeviceError>(says_why));
}

TEST_P(Choice, OrdinaryFunctionsRunWhereTheyWereCompiledFor) {
  if (!is_host() && !GetParam().starts_with("cuda") && GetParam() != "hip:0")
    GTEST_SKIP() << "it runs generic bodies only";
  std::vector<unsigned> numbers(70'001);
  for (unsigned i = 0; i < numbers.size(); ++i) numbers[i] = 12 * (i + 1);
  EXPECT_EQ(kernel<common_divisor>().run(numbers), 12U);
  std::vector<unsigned> running(numbers.size());
  kernel<scan(common_divisor)>().run(std::vector(numbers.rbegin(), numbers.rend()), running);
  EXPECT_EQ(running.front(), numbers.back());
  EXPECT_EQ(running.back(), 12U);
  std::vector<double> roots{4, 0, 81};
  kernel<newton_root>().run(roots, {.rounds = 60, .negate = true});
  EXPECT_THAT(roots, ElementsAre(-2, 0, -9));
}

}  // namespace
}  // namespace graphynx::test
