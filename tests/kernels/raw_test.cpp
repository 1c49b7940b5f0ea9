#include <gmock/gmock.h>

#include "kernels/raw_sources.hpp"
#include "kernels/streams.hpp"

namespace graphynx::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

KERNEL_SUITE(Raw);

template <class Target>
void try_raw_kernel(const Stream<Target>& stream, const char* source) {
  const RawKernel<Target> turn(source, "turn", stream);
  const auto n = stream.upload(std::vector{100, 200});
  const auto k = stream.upload(std::vector{1, 2});
  const auto out = stream.template allocate<int>(24);
  const Grid grid{{1, 2, 3}, {8, 2}, 64};
  turn.launch(grid, n, k, out, std::uint64_t{1});
  stream.record([&] { turn.launch(grid, n, k, out, std::uint64_t{2}); }).replay();
  turn.launch({{0}, {8, 2}, 64}, n, k, out, std::uint64_t{2});
  EXPECT_THAT(stream.download(out.slice(10, 4)), ElementsAre(222, 220, 202, 200));

  EXPECT_THAT([&] { RawKernel<Target>("nonsense", "turn", stream); },
              ThrowsMessage<DeviceError>(HasSubstr("nonsense")));
  EXPECT_THAT([&] { RawKernel<Target>(source, "absent", stream); }, ThrowsMessage<DeviceError>(HasSubstr("absent")));
  EXPECT_THROW(RawKernel<Target>::from_file("/no/such/kernel", "turn", stream), IoError);
  EXPECT_THROW(turn.launch({{1}, {60'000}, 64}, n, k, out, std::uint64_t{0}), DeviceError);
  if (std::is_same_v<Target, Hip>) return;
  EXPECT_THAT([&] { turn.launch(grid, n, k, out); }, ThrowsMessage<DeviceError>(HasSubstr("given 3 arguments")));
  EXPECT_THROW(turn.launch(grid, n, k, out, 2), DeviceError);
}

TEST_P(Raw, AKernelTakesBuffersValuesAGridAndSharedMemory) {
  if (GetParam() == "cuda:0") return try_raw_kernel(Stream<Cuda>(), turn_in_cuda);
  if (GetParam() == "hip:0") return try_raw_kernel(Stream<Hip>(), turn_in_cuda);
  if (GetParam() == "opencl:0") return try_raw_kernel(Stream<OpenCl>(), turn_in_opencl);
  GTEST_SKIP() << "it has no raw kernels of this kind";
}

}  // namespace
}  // namespace graphynx::test
