#pragma once

#include <gtest/gtest.h>

#include <graphynx/kernel.hpp>
#include <optional>

namespace graphynx::test {

// The parameter is a device, "threads", or a device and "_windows" for one whose launches reach only a few tiles. A
// test on one that is absent is skipped.
class OnEachStream : public testing::TestWithParam<std::string> {
 public:
  static std::vector<std::string> names();
  static std::string label(const testing::TestParamInfo<std::string>& info);

 protected:
  void SetUp() override;

  const Stream<Auto>& stream() const { return *stream_; }
  template <auto op>
  AutoKernel<op> kernel() const {
    return AutoKernel<op>(stream());
  }

  bool is_host() const { return stream().device() == "cpu"; }
  bool is_webgpu() const { return GetParam().starts_with("webgpu"); }
  bool has_windows() const { return GetParam().ends_with("_windows"); }
  bool is_gpu() const { return is_gpu_; }

 private:
  std::optional<Stream<Auto>> stream_;
  bool is_gpu_ = false;
};

// NOLINTBEGIN(bugprone-macro-parentheses)
#define KERNEL_SUITE(Name)   \
  using Name = OnEachStream; \
  INSTANTIATE_TEST_SUITE_P(, Name, testing::ValuesIn(OnEachStream::names()), OnEachStream::label)
// NOLINTEND(bugprone-macro-parentheses)

// Names the first place where they differ, and takes any NaN for another.
template <class T>
testing::AssertionResult same(const std::vector<T>& made, const std::vector<T>& wanted) {
  if (made.size() != wanted.size())
    return testing::AssertionFailure() << made.size() << " values, not " << wanted.size();
  for (std::size_t i = 0; i < made.size(); ++i) {
    if (made[i] != wanted[i] && !(gx::isnan(made[i]) && gx::isnan(wanted[i])))
      return testing::AssertionFailure() << "at " << i << " of " << made.size() << ": " << +made[i] << ", not "
                                         << +wanted[i];
  }
  return testing::AssertionSuccess();
}

// Whole numbers from `low` to `high`, the same for the same arguments.
template <class T>
std::vector<T> scattered(std::size_t count, std::int64_t low, std::int64_t high) {
  std::vector<T> values(count);
  std::uint64_t state = count + high;
  for (T& value : values) {
    state = state * 6364136223846793005U + 1442695040888963407U;
    value = static_cast<T>(low + static_cast<std::int64_t>((state >> 24) % (high - low + 1)));
  }
  return values;
}

}  // namespace graphynx::test
