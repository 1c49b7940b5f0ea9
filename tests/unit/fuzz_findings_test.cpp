#include <gtest/gtest.h>

#include "fuzz/targets.hpp"
#include "io/file.hpp"
#include "io/file_patterns.hpp"
#include "unit/scratch_folder.hpp"

namespace graphynx {
namespace {

// Each file is named for its target, and once crashed it.
TEST(FuzzFindings, AreRefusedOrRead) {
  const std::vector<std::filesystem::path> findings = match_files("tests/fuzz/findings/*");
  if (!std::filesystem::exists("tests/fuzz")) GTEST_SKIP() << "this is not the root of the source tree";
  EXPECT_FALSE(findings.empty());
  for (const std::filesystem::path& finding : findings) {
    const std::string name = finding.filename();
    const ScratchFolder folder;
    EXPECT_NO_THROW(fuzz::try_input(name.substr(0, name.find('-')), read_whole_file(finding), folder.path())) << name;
  }
}

}  // namespace
}  // namespace graphynx
