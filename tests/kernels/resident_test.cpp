// Buffers, streams, events and recordings.

#include <gmock/gmock.h>

#include <numeric>

#include "kernels/streams.hpp"
#include "unit/refusal.hpp"

namespace graphynx::test {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

KERNEL_SUITE(Resident);

struct Step {
  int by;
};
constexpr auto add = map<int, Step>("add", [](auto x, auto p) { return x + p.by; });
constexpr auto total = sum<int>("total");

TEST_P(Resident, CopiesReachAnyByte) {
  std::vector<std::uint8_t> wanted = scattered<std::uint8_t>(1'001, 1, 255);
  const auto buffer = stream().upload(wanted);
  const std::array<std::uint8_t, 3> three{7, 8, 9};
  stream().copy(three, buffer.slice(5, 3));
  stream().copy(buffer.slice(3, 6), buffer.slice(994, 6));
  std::ranges::copy(three, &wanted[5]);
  std::copy_n(&wanted[3], 6, &wanted[994]);
  EXPECT_TRUE(same(stream().download(buffer), wanted));
  EXPECT_THAT(stream().download(buffer.slice(997, 2)), ElementsAre(8, 9));
  EXPECT_THAT(stream().download(stream().allocate<bool>(3)), ElementsAre(false, false, false));
  EXPECT_TRUE(stream().download(stream().allocate<double>(0)).empty());
}

TEST_P(Resident, ARecordingRunsOnlyWhenReplayedAndKeepsItsBuffers) {
  const auto data = stream().allocate<int>(5'000);
  const auto result = stream().allocate<int>(1);
  const Recording recording = [&] {
    const auto scratch = stream().allocate<int>(5'000);
    return stream().record([&] {
      kernel<add>().launch(data, {1});
      stream().copy(data, scratch);
      kernel<scan(total)>().launch(scratch);
      kernel<total>().launch(scratch.slice(4'998, 2), result);
    });
  }();
  EXPECT_THAT(stream().download(data), Each(0));
  for (int round = 1; round <= 3; ++round) {
    recording.replay();
    EXPECT_THAT(stream().download(result), ElementsAre(round * 9'999));
  }
  const Recording twice = stream().record([&] {
    recording.replay();
    recording.replay();
  });
  twice.replay();
  EXPECT_THAT(stream().download(data), Each(5));

  EXPECT_THAT([&] { (void)stream().record([&] { stream().download(data); }); },
              ThrowsMessage<DeviceError>(HasSubstr("can be recorded")));
  kernel<add>().launch(data, {1});
  EXPECT_THAT(stream().download(data), Each(6));
}

TEST_P(Resident, AnEventOrdersTwoStreams) {
  if (has_windows()) GTEST_SKIP() << "its sibling would have no windows";
  const Stream<Auto> other = stream().sibling();
  const auto data = stream().allocate<int>(300'000);
  for (int i = 0; i < 10; ++i) kernel<add>().launch(data, {i});
  const Event added = stream().event();
  other.wait_for(added);
  const auto result = other.allocate<int>(1);
  AutoKernel<total>(other).launch(data, result);
  EXPECT_THAT(other.download(result), ElementsAre(45 * 300'000));
  added.wait();
  EXPECT_TRUE(added.is_done());
}

TEST_P(Resident, ThreadsMayShareAKernel) {
  const auto shared = kernel<scan(total)>();
  std::vector<std::vector<int>> arrays(4, std::vector(10'000, 0));
  {
    std::vector<std::jthread> threads;
    threads.reserve(4);
    for (int thread = 0; thread < 4; ++thread) {
      threads.emplace_back([&, thread] {
        kernel<add>().run(arrays[thread], {thread});
        shared.run(arrays[thread]);
      });
    }
  }
  for (int thread = 0; thread < 4; ++thread) EXPECT_EQ(arrays[thread].back(), thread * 10'000);
}

TEST_P(Resident, MisuseIsRefusedBeforeAnythingRuns) {
  const auto data = stream().allocate<int>(10);
  std::vector<int> three(3);
  std::vector<int> four(4);
  EXPECT_TRUE(refused([&] { kernel<add>().run(three, four, {1}); }, {"add", "3 and 4"}));
  EXPECT_TRUE(refused([&] { kernel<add>().launch(data.slice(0, 5), data.slice(1, 5), {1}); }, {"overlaps"}));
  EXPECT_TRUE(refused([&] { kernel<total>().launch(data.slice(0, 5), data.slice(5, 2)); }, {"one element"}));
  EXPECT_TRUE(refused([&] { data.slice(8, 3); }, {"buffer of 10"}));
  EXPECT_TRUE(refused([&] { stream().copy(three, data); }, {"3 and 10"}));
  EXPECT_THAT([&] { kernel<add>().launch({}, Step{1}); }, ThrowsMessage<DeviceError>(HasSubstr("never allocated")));
  EXPECT_THROW(stream().allocate<int>(SIZE_MAX / 2), DeviceError);
  if (!is_host()) {
    const auto foreign = Stream<Auto>(Stream<Cpu>().queue()).allocate<int>(10);
    EXPECT_THAT([&] { kernel<add>().launch(foreign, {1}); }, ThrowsMessage<DeviceError>(HasSubstr("another device")));
    EXPECT_THROW(stream().allocate<int>(std::size_t{1} << 45), DeviceError);
  }
  EXPECT_THAT(stream().download(data), Each(0));
}

}  // namespace
}  // namespace graphynx::test
