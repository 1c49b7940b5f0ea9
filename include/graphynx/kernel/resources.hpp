#pragma once

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <charconv>
#include <chrono>
#include <cstdint>
#include <fstream>
#include <optional>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

// The cores and memory that this process may use. It is a header because kernels on the CPU need no library.
namespace graphynx::detail {

/// The least of the limits of a process's control groups, and of the groups above them.
struct CgroupLimits {
  std::uint64_t cores = UINT64_MAX;
  std::uint64_t memory_bytes = UINT64_MAX;
};

namespace cgroup {

using Words = std::vector<std::string>;

inline Words split(std::string_view text, char separator) {
  Words words;
  for (std::size_t start = 0, end = 0; start <= text.size(); start = end + 1) {
    end = std::min(text.find(separator, start), text.size());
    words.emplace_back(text.substr(start, end - start));
  }
  return words;
}

inline bool lists(std::string_view list, std::string_view name) {
  const Words names = split(list, ',');
  return std::find(names.begin(), names.end(), name) != names.end();
}

inline Words lines_of(const std::string& file) {
  Words lines;
  std::ifstream stream(file);
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

// Nothing for `max` and -1, which mean no limit.
inline std::optional<std::uint64_t> positive(std::string_view word, int base = 10) {
  std::uint64_t value = 0;
  const auto result = std::from_chars(word.data(), word.data() + word.size(), value, base);
  return result.ptr == word.data() + word.size() && value > 0 ? std::optional(value) : std::nullopt;
}

inline std::optional<std::uint64_t> number_in(const std::string& file, std::size_t position = 0) {
  const Words lines = lines_of(file);
  const Words words = lines.empty() ? Words() : split(lines[0], ' ');
  return position < words.size() ? positive(words[position]) : std::nullopt;
}

// mountinfo writes a space as \040.
inline std::string unescaped(std::string path) {
  for (std::size_t at = path.find('\\'); at != std::string::npos; at = path.find('\\', at + 1)) {
    if (const auto code = positive(path.substr(at + 1, 3), 8)) path.replace(at, 4, 1, static_cast<char>(*code));
  }
  return path;
}

// The two versions have different file names, so each folder is asked for both.
inline void add_limits(const std::string& folder, CgroupLimits& limits) {
  const auto add_quota = [&](std::optional<std::uint64_t> quota, std::optional<std::uint64_t> period) {
    if (quota && period) limits.cores = std::min(limits.cores, (*quota - 1) / *period + 1);
  };
  const auto add_memory = [&](std::optional<std::uint64_t> bytes) {
    limits.memory_bytes = std::min(limits.memory_bytes, bytes.value_or(UINT64_MAX));
  };
  add_quota(number_in(folder + "/cpu.max"), number_in(folder + "/cpu.max", 1));
  add_quota(number_in(folder + "/cpu.cfs_quota_us"), number_in(folder + "/cpu.cfs_period_us"));
  // Past memory.high a process is not killed, but it is slowed almost to a stop.
  for (const char* name : {"/memory.max", "/memory.high", "/memory.limit_in_bytes"})
    add_memory(number_in(folder + name));
}

// Version 1 also reports the memory limit of the groups above the mounted one, which a container cannot see.
inline void add_inherited_limit(const std::string& folder, CgroupLimits& limits) {
  for (const std::string& line : lines_of(folder + "/memory.stat")) {
    const Words words = split(line, ' ');
    if (words.size() == 2 && words[0] == "hierarchical_memory_limit")
      limits.memory_bytes = std::min(limits.memory_bytes, positive(words[1]).value_or(UINT64_MAX));
  }
}

// The process's group in the hierarchy of a mount, if that hierarchy can limit cores or memory. A line of `groups` is
// ID:CONTROLLERS:PATH, with no controllers in version 2.
inline std::optional<std::string> group_in(const std::string& type, const std::string& options, const Words& groups) {
  for (const std::string& line : groups) {
    const Words fields = split(line, ':');
    if (fields.size() < 3) continue;
    const auto shares = [&](const char* controller) {
      return lists(options, controller) && lists(fields[1], controller);
    };
    if (type == "cgroup2" ? fields[1].empty() : type == "cgroup" && (shares("cpu") || shares("memory")))
      return line.substr(fields[0].size() + fields[1].size() + 2);
  }
  return std::nullopt;
}

}  // namespace cgroup

/// `root` stands before each path that is read.
inline CgroupLimits read_cgroup_limits(const std::string& root = {}) {
  CgroupLimits limits;
  bool is_found = false;
  const cgroup::Words groups = cgroup::lines_of(root + "/proc/self/cgroup");
  for (const std::string& line : cgroup::lines_of(root + "/proc/self/mountinfo")) {
    // ID PARENT DEVICE TOP MOUNT_POINT OPTIONS... - TYPE SOURCE OPTIONS, where TOP is the group that is mounted.
    const std::size_t dash = line.find(" - cgroup");
    if (dash == std::string::npos) continue;
    const cgroup::Words mount = cgroup::split(line.substr(0, dash), ' ');
    const cgroup::Words system = cgroup::split(line.substr(dash + 3), ' ');
    const auto group = mount.size() >= 5 ? cgroup::group_in(system.front(), system.back(), groups) : std::nullopt;
    if (!group || group->starts_with("/..")) continue;
    const std::string top = mount[3] == "/" ? "" : cgroup::unescaped(mount[3]);
    // In a namespace of its own, a process calls its group "/", whatever an older mount calls it.
    if (*group != "/" && !(*group + '/').starts_with(top + '/')) continue;
    is_found = true;
    std::string folder = root + cgroup::unescaped(mount[4]);
    cgroup::add_limits(folder, limits);
    if (cgroup::lists(system.back(), "memory")) cgroup::add_inherited_limit(folder, limits);
    for (const std::string& name : cgroup::split(*group == "/" ? "" : group->substr(top.size()), '/')) {
      if (!name.empty()) cgroup::add_limits(folder.append("/").append(name), limits);
    }
  }
  if (!is_found) {
    for (const char* usual : {"", "/cpu", "/memory"}) cgroup::add_limits(root + "/sys/fs/cgroup" + usual, limits);
  }
  return limits;
}

/// A container can be resized while it runs, but reading its limits takes longer than a small run. So they may be a
/// second old.
inline CgroupLimits cgroup_limits() {
  // Atomics and no lock, which the child of a fork could inherit while it is held.
  static std::atomic<std::uint64_t> cores;
  static std::atomic<std::uint64_t> memory_bytes;
  static std::atomic<std::chrono::steady_clock::time_point> expiry;
  if (const auto now = std::chrono::steady_clock::now(); now >= expiry.load()) {
    const CgroupLimits limits = read_cgroup_limits();
    cores = limits.cores;
    memory_bytes = limits.memory_bytes;
    expiry = now + std::chrono::seconds(1);
  }
  return {.cores = cores, .memory_bytes = memory_bytes};
}

/// By the calling thread's affinity and the quota of its control groups.
inline unsigned usable_cores() {
  // One cpu_set_t holds only 1,024 cores, and the call fails if the kernel has room for more.
  cpu_set_t allowed[8];
  const std::uint64_t cores = sched_getaffinity(0, sizeof allowed, allowed) == 0
                                  ? static_cast<unsigned>(CPU_COUNT_S(sizeof allowed, allowed))
                                  : std::thread::hardware_concurrency();
  return cores <= 1 ? 1 : static_cast<unsigned>(std::min(cores, cgroup_limits().cores));
}

}  // namespace graphynx::detail
