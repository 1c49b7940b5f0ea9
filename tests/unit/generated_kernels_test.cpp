// CUDA's compiler needs no GPU, so every kernel that the other suites ran, on any device, is compiled with it too.
// The kernel cache is keyed by compiler, options and source, so an unchanged kernel is not compiled again.

#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <graphynx/error.hpp>
#include <sstream>

#include "backends/cuda/nvrtc.hpp"
#include "backends/cuda_hip/vendor.hpp"

namespace graphynx {
namespace {

// The parameter picks a share of the kernels, so that CTest's shards compile side by side.
using GeneratedKernels = testing::TestWithParam<std::size_t>;
constexpr std::size_t shares = 2;
INSTANTIATE_TEST_SUITE_P(, GeneratedKernels, testing::Range(std::size_t{0}, shares));

TEST_P(GeneratedKernels, CompileWithNvrtc) {
  if (!cuda::have_compiler()) {
    ASSERT_EQ(std::getenv("GRAPHYNX_REQUIRE_NVRTC"), nullptr) << "NVRTC is required, but not installed";
    GTEST_SKIP() << "NVRTC is not installed";
  }
  const char* folder = std::getenv("GRAPHYNX_DUMP_KERNELS");
  ASSERT_NE(folder, nullptr) << "run this through CTest, or set GRAPHYNX_DUMP_KERNELS to a folder of kernels";

  std::size_t kernels = 0;
  for (const std::filesystem::path& file : std::filesystem::directory_iterator(folder)) {
    if (file.extension() != ".cl" || ++kernels % shares != GetParam()) continue;
    std::ostringstream source;
    source << cuda_hip::dialect().prelude << std::ifstream(file).rdbuf();
    EXPECT_NO_THROW(cuda::target_for(90).compile_cached(source.str())) << "in " << file;
  }
  EXPECT_GT(kernels, 0U) << "no kernel was dumped into " << folder;
}

}  // namespace
}  // namespace graphynx
