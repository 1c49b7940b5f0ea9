#include "backends/gpu/kernel_cache.hpp"

#include <fstream>
#include <thread>

#include "base/library_search.hpp"
#include "unit/sandbox.hpp"

namespace graphynx::gpu {
namespace {

namespace fs = std::filesystem;
using KernelCacheTest = test::Sandbox;

constexpr KernelKey key{"compiler", "device", "options", "source"};

TEST_F(KernelCacheTest, EveryPartOfTheKeyCounts) {
  const std::string binary("a\0\n\xff", 4);
  const KernelCache cache(folder / "made/on/demand");
  EXPECT_FALSE(cache.load(key));
  cache.store(key, binary);
  EXPECT_EQ(cache.load(key), binary);
  EXPECT_FALSE(cache.load({"other", "device", "options", "source"}));
  EXPECT_FALSE(cache.load({"compiler", "other", "options", "source"}));
  EXPECT_FALSE(cache.load({"compiler", "device", "other", "source"}));
  EXPECT_FALSE(cache.load({"compiler", "device", "options", "other"}));
  EXPECT_FALSE(cache.load({"compiler", "device", "option", "ssource"}));
}

TEST_F(KernelCacheTest, DamageAnywhereIsAMissThatAStoreRepairs) {
  const KernelCache cache(folder);
  cache.store(key, "binary");
  const fs::path entry = folder_entries(folder).at(0);
  const std::uintmax_t size = fs::file_size(entry);
  for (std::uintmax_t at = 0; at < size; ++at) {
    std::fstream(entry).seekp(static_cast<std::streamoff>(at)).put('#');
    EXPECT_FALSE(cache.load(key)) << "changed at " << at;
    fs::resize_file(entry, at);
    EXPECT_FALSE(cache.load(key)) << "cut at " << at;
    cache.store(key, "binary");
    EXPECT_EQ(cache.load(key), "binary");
  }
}

TEST_F(KernelCacheTest, AFolderThatCannotBeWrittenOnlyMisses) {
  std::ofstream(folder / "file") << "not a folder";
  for (const fs::path& place : {folder / "file/cache", fs::path()}) {
    const KernelCache cache(place);
    cache.store(key, "binary");
    EXPECT_FALSE(cache.load(key));
  }
}

TEST_F(KernelCacheTest, ReadersNeverSeeAPartialWrite) {
  const KernelCache cache(folder);
  const std::string binary(100'000, 'x');
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      for (int round = 0; round < 20; ++round) {
        cache.store(key, binary);
        EXPECT_TRUE(cache.load(key) == binary);
      }
    });
  }
  threads.clear();
  EXPECT_EQ(folder_entries(folder).size(), 1U);
}

TEST_F(KernelCacheTest, EvictsItsLeastRecentlyUsedEntryAndNothingElse) {
  const KernelCache cache(folder, 2500);
  const std::string binary(1000, 'x');
  const auto named = [](std::string_view source) { return KernelKey{"", "", "", source}; };
  std::ofstream(folder / "foreign.txt") << binary;
  cache.store(named("used"), binary);
  cache.store(named("idle"), binary);
  for (const fs::path& file : folder_entries(folder)) {
    fs::last_write_time(file, fs::last_write_time(file) - std::chrono::hours(1));
  }
  EXPECT_TRUE(cache.load(named("used")));
  cache.store(named("new"), binary);
  EXPECT_TRUE(cache.load(named("used")));
  EXPECT_TRUE(cache.load(named("new")));
  EXPECT_FALSE(cache.load(named("idle")));
  EXPECT_TRUE(fs::exists(folder / "foreign.txt"));
}

TEST_F(KernelCacheTest, TheEnvironmentChoosesTheFolder) {
  set_variable("XDG_CACHE_HOME", folder / "xdg");
  set_variable("GRAPHYNX_CACHE_DIR", folder / "own");
  KernelCache::from_environment().store(key, "first");
  set_variable("GRAPHYNX_CACHE_DIR", "");
  KernelCache::from_environment().store(key, "second");
  EXPECT_EQ(KernelCache(folder / "own").load(key), "first");
  EXPECT_EQ(KernelCache(folder / "xdg/graphynx").load(key), "second");
}

}  // namespace
}  // namespace graphynx::gpu
