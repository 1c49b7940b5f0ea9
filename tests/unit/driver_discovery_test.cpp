#include <gmock/gmock.h>

#include <graphynx/error.hpp>

#include "backends/cuda/nvrtc_search.hpp"
#include "backends/opencl/platforms.hpp"
#include "base/shared_library.hpp"
#include "unit/sandbox.hpp"

namespace graphynx {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(SharedLibraryTest, BindsFunctionsAndNamesWhatIsMissing) {
  const auto library = SharedLibrary::open("libm.so.6");
  ASSERT_TRUE(library);
  double (*floor)(double) = nullptr;
  library->bind(floor, "floor");
  EXPECT_EQ(floor(2.5), 2);
  EXPECT_TRUE(std::filesystem::exists(library->path()));
  EXPECT_THAT([&] { library->bind(floor, "no_such_function"); },
              testing::ThrowsMessage<DeviceError>(HasSubstr("no_such_function")));

  std::string reason;
  EXPECT_FALSE(SharedLibrary::open("libgraphynx_absent.so", &reason));
  EXPECT_THAT(reason, HasSubstr("libgraphynx_absent.so"));
}

using DiscoveryTest = test::Sandbox;

TEST_F(DiscoveryTest, FindsNvrtcInToolkitsAndWheels) {
  const std::string toolkit = scratch.write("cuda/lib64/libnvrtc.so.13", "");
  const std::string wheel_13 = scratch.write("venv/lib/python3.12/site-packages/nvidia/cu13/lib/libnvrtc.so.13", "");
  const std::string wheel_12 =
      scratch.write("venv/lib/python3.12/site-packages/nvidia/cuda_nvrtc/lib/libnvrtc.so.12", "");
  set_variable("GRAPHYNX_NVRTC", "");
  set_variable("CUDA_HOME", folder / "cuda");
  set_variable("VIRTUAL_ENV", folder / "venv");
  EXPECT_THAT(cuda::nvrtc_candidates(13), testing::IsSupersetOf({std::string("libnvrtc.so.13"), toolkit, wheel_13}));
  EXPECT_THAT(cuda::nvrtc_candidates(12), testing::Contains(wheel_12));
}

TEST_F(DiscoveryTest, AChosenNvrtcReplacesTheSearch) {
  const std::string file = scratch.write("libnvrtc.so.13", "");
  set_variable("GRAPHYNX_NVRTC", file);
  EXPECT_THAT(cuda::nvrtc_candidates(13), ElementsAre(file));
  set_variable("GRAPHYNX_NVRTC", folder);
  EXPECT_THAT(cuda::nvrtc_candidates(13), ElementsAre(file));
}

TEST_F(DiscoveryTest, ReportsOpenClDriversThatAreRegisteredButBroken) {
  scratch.write("a.icd", "libgraphynx_absent.so\n");
  scratch.write("b.icd", "libm.so.6\n");
  scratch.write("empty.icd", "\n");
  scratch.write("notes.txt", "libgraphynx_ignored.so\n");
  set_variable("OCL_ICD_FILENAMES", "libgraphynx_listed.so:");
  set_variable("OCL_ICD_VENDORS", folder);
  const opencl::Platforms platforms = opencl::load_platforms();
  EXPECT_TRUE(platforms.loaded.empty());
  EXPECT_THAT(platforms.failures, ElementsAre(HasSubstr("libgraphynx_listed.so"), HasSubstr("libgraphynx_absent.so"),
                                              HasSubstr("not an OpenCL driver")));
}

}  // namespace
}  // namespace graphynx
