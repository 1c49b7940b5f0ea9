// What can be known of HIP with no AMD GPU. These tests need a process with no OpenCL driver in it.

#include <gmock/gmock.h>

#include <array>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <graphynx/error.hpp>
#include <sstream>

#include "backends/cuda_hip/vendor.hpp"
#include "backends/hip/api.hpp"
#include "backends/hip/rocm.hpp"

namespace graphynx::hip {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

class Hip : public testing::Test {
 protected:
  void SetUp() override {
    if (std::getenv("ROCM_PATH") == nullptr) GTEST_SKIP() << "ROCM_PATH is not set";
  }
};

TEST_F(Hip, TheRuntimeHasEveryEntryPoint) {
  const DeviceInfo first = api().list().front();
  if (first.usable) return;
  EXPECT_THAT(first.description, testing::AllOf(HasSubstr("HIP cannot start"), HasSubstr("(100)")));
  EXPECT_FALSE(first.is_gpu);
}

TEST_F(Hip, AFailureCarriesTheLog) {
  EXPECT_THAT([] { target_for("gfx90a").compile("__global__ void broken() { undeclared_thing(); }"); },
              ThrowsMessage<DeviceError>(HasSubstr("undeclared_thing")));
}

// One has wavefronts of 64 lanes, and the other of 32. No kernel depends on that, so each takes half of the kernels.
constexpr std::array<std::string_view, 2> architectures = {"gfx90a", "gfx1100"};

class GeneratedKernelsOnHip : public Hip, public testing::WithParamInterface<std::size_t> {};
INSTANTIATE_TEST_SUITE_P(, GeneratedKernelsOnHip, testing::Range<std::size_t>(0, architectures.size()));

TEST_P(GeneratedKernelsOnHip, CompileToHsaco) {
  const char* folder = std::getenv("GRAPHYNX_DUMP_KERNELS");
  ASSERT_NE(folder, nullptr) << "run this through CTest, or set GRAPHYNX_DUMP_KERNELS to a folder of kernels";
  const std::string architecture(architectures[GetParam()]);
  std::size_t kernels = 0;
  for (const std::filesystem::path& file : std::filesystem::directory_iterator(folder)) {
    if (file.extension() != ".cl" || hash_value(file.filename()) % architectures.size() != GetParam()) continue;
    SCOPED_TRACE(file);
    std::ostringstream source;
    source << cuda_hip::dialect().prelude << std::ifstream(file).rdbuf();
    const std::string hsaco = target_for(architecture).compile_cached(source.str());
    EXPECT_TRUE(hsaco.starts_with("\177ELF") && hsaco.find("amdhsa--" + architecture) != std::string::npos);
    ++kernels;
  }
  EXPECT_GT(kernels, 0U) << "no kernel was dumped into " << folder;
}

}  // namespace
}  // namespace graphynx::hip
