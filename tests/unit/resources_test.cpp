#include <gtest/gtest.h>
#include <sched.h>

#include <graphynx/kernel/stream.hpp>
#include <map>
#include <random>
#include <thread>

#include "base/threads.hpp"
#include "unit/scratch_folder.hpp"

namespace graphynx {
namespace {

using CgroupFiles = std::map<std::string, std::string>;
using CoresAndBytes = std::pair<u64, u64>;
constexpr u64 unlimited = UINT64_MAX;
constexpr const char* unified_mount =
    "30 23 0:26 / /sys/fs/cgroup rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate\n";

// The names of `files` are below /sys/fs/cgroup.
CoresAndBytes limits_with(const std::string& groups, const std::string& mounts, const CgroupFiles& files) {
  const ScratchFolder root;
  root.write("proc/self/cgroup", groups);
  root.write("proc/self/mountinfo", "22 1 8:1 / / rw - ext4 /dev/sda1 rw\n" + mounts);
  for (const auto& [name, content] : files) root.write("sys/fs/cgroup/" + name, content + "\n");
  const detail::CgroupLimits limits = detail::read_cgroup_limits(root.path());
  return {limits.cores, limits.memory_bytes};
}

TEST(Cgroups, TheLeastLimitOnThePathHolds) {
  const CgroupFiles files{
      {"a/cpu.max", "250000 100000"}, {"a/memory.max", "9000"},         {"a/b:1/cpu.max", "max 100000"},
      {"a/b:1/memory.max", "5000"},   {"a/b:1/c/memory.max", "max"},    {"a/b:1/c/cpu.max", "800 100"},
      {"other/memory.max", "1"},      {"a/b:1/c/below/cpu.max", "1 1"}, {"a/d/memory.high", "700"}};
  EXPECT_EQ(limits_with("0::/a/b:1/c\n", unified_mount, files), CoresAndBytes(3, 5000));
  EXPECT_EQ(limits_with("0::/a/d\n", unified_mount, files), CoresAndBytes(3, 700));
  EXPECT_EQ(limits_with("0::/\n", unified_mount, files), CoresAndBytes(unlimited, unlimited));
}

TEST(Cgroups, AContainerSeesItsGroupAtTheMountPoint) {
  const CgroupFiles files{{"cpu.max", "50000 100000"}, {"memory.max", "4096"}, {"job/memory.max", "1024"}};
  const std::string mount = "30 23 0:26 /pods/7 /sys/fs/cgroup ro - cgroup2 cgroup2 rw\n";
  EXPECT_EQ(limits_with("0::/\n", unified_mount, files), CoresAndBytes(1, 4096));
  EXPECT_EQ(limits_with("0::/pods/7\n", mount, files), CoresAndBytes(1, 4096));
  EXPECT_EQ(limits_with("0::/pods/7/job\n", mount, files), CoresAndBytes(1, 1024));
  EXPECT_EQ(limits_with("", "", files), CoresAndBytes(1, 4096));
}

TEST(Cgroups, Version1HasAHierarchyForEachController) {
  const std::string groups = "5:cpuset:/x\n4:memory:/slurm/job\n3:cpu,cpuacct:/docker/1\n0::/\n";
  const std::string mounts =
      "31 30 0:27 / /sys/fs/cgroup/cpuset rw - cgroup cgroup rw,cpuset\n"
      "32 30 0:28 /docker/1 /sys/fs/cgroup/cpu,cpuacct rw - cgroup cgroup rw,cpu,cpuacct\n"
      "33 30 0:29 / /sys/fs/cgroup/the\\040memory rw - cgroup cgroup rw,memory\n"
      "34 30 0:28 /docker/10 /sys/fs/cgroup/neighbour rw - cgroup cgroup rw,cpu,cpuacct\n"
      "35 30 0:30 / /sys/fs/cgroup/unified rw - cgroup2 cgroup2 rw\n";
  CgroupFiles files{{"cpu,cpuacct/cpu.cfs_quota_us", "400000"},
                    {"cpu,cpuacct/cpu.cfs_period_us", "100000"},
                    {"neighbour/cpu.cfs_quota_us", "1"},
                    {"neighbour/cpu.cfs_period_us", "1"},
                    {"the memory/slurm/memory.limit_in_bytes", "8000"},
                    {"the memory/slurm/job/memory.limit_in_bytes", "9223372036854771712"}};
  EXPECT_EQ(limits_with(groups, mounts, files), CoresAndBytes(4, 8000));
  files["cpu,cpuacct/cpu.cfs_quota_us"] = "-1";
  files["the memory/memory.stat"] = "cache 1\nhierarchical_memory_limit 6000\nhierarchical_memsw_limit 7";
  EXPECT_EQ(limits_with(groups, mounts, files), CoresAndBytes(unlimited, 6000));
}

TEST(Cgroups, DamagedListsNeverInventALimit) {
  std::mt19937 random(18);
  const auto damaged = [&](std::string text) {
    for (int edit = 0; edit < 3; ++edit) text[random() % text.size()] = " :/\\-\n0,"[random() % 8];
    return text.substr(0, random() % 4 == 0 ? random() % text.size() : text.size());
  };
  for (int round = 0; round < 60; ++round) {
    const auto [cores, bytes] = limits_with(damaged("0::/a/b\n4:memory:/a\n"), damaged(unified_mount),
                                            {{"a/memory.max", "77"}, {"cpu.max", "5 0"}});
    EXPECT_EQ(cores, unlimited);
    EXPECT_TRUE(bytes == 77 || bytes == unlimited) << bytes;
  }
}

TEST(UsableCores, FollowTheAffinityOfTheCaller) {
  std::jthread([] {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    ASSERT_EQ(sched_setaffinity(0, sizeof one, &one), 0);
    EXPECT_EQ(usable_cores(), 1U);
    const Stream<CpuThreads> stream;
    EXPECT_EQ(dynamic_cast<const detail::HostQueue&>(*stream.queue()).threads, 1U);
  }).join();
}

}  // namespace
}  // namespace graphynx
