#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace graphynx::gpu {

// All that decides what a compiler produces.
struct KernelKey {
  std::string_view compiler;
  std::string_view device;
  std::string_view options;
  std::string_view source;
};

// Compiled kernels on disk, shared by threads and processes. It only saves time: a damaged entry is a miss,
// and a failed write is ignored.
class KernelCache {
 public:
  static constexpr std::uintmax_t default_capacity = std::uintmax_t{512} << 20;

  // Under GRAPHYNX_CACHE_DIR, else XDG_CACHE_HOME/graphynx, else ~/.cache/graphynx.
  static KernelCache from_environment();

  // An empty `folder` turns the cache off. Beyond `capacity` bytes, the entries unused for longest go.
  explicit KernelCache(std::filesystem::path folder, std::uintmax_t capacity = default_capacity);

  std::optional<std::string> load(const KernelKey& key) const;
  void store(const KernelKey& key, std::string_view binary) const;

 private:
  std::filesystem::path path_of(std::string_view serialized_key) const;
  void evict() const;

  std::filesystem::path folder_;
  std::uintmax_t capacity_;
};

}  // namespace graphynx::gpu
