#include "backends/gpu/kernel_cache.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <random>
#include <sstream>
#include <vector>

#include "base/library_search.hpp"

// An entry is its whole key, the binary's digest, then the binary. So neither a clash of file names nor a torn
// write can hand a driver the wrong code.
namespace graphynx::gpu {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view extension = ".gxkernel";
constexpr std::size_t digest_size = 16;

// FNV-1a, which unlike std::hash is the same in every build.
std::string digest(std::string_view bytes) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const unsigned char byte : bytes) hash = (hash ^ byte) * 0x100000001b3;
  return fmt::format("{:0{}x}", hash, digest_size);
}

std::string serialize(const KernelKey& key) {
  std::string text;
  for (const std::string_view part : {key.compiler, key.device, key.options, key.source}) {
    text += fmt::format("{}:{}\n", part.size(), part);
  }
  return text;
}

std::string contents_or_empty(const fs::path& path) {
  std::ostringstream contents;
  contents << std::ifstream(path, std::ios::binary).rdbuf();
  return std::move(contents).str();
}

}  // namespace

KernelCache KernelCache::from_environment() {
  if (const auto folder = environment_variable("GRAPHYNX_CACHE_DIR")) return KernelCache(*folder);
  if (const auto caches = environment_variable("XDG_CACHE_HOME")) return KernelCache(fs::path(*caches) / "graphynx");
  if (const auto home = environment_variable("HOME")) return KernelCache(fs::path(*home) / ".cache/graphynx");
  return KernelCache(fs::path());
}

KernelCache::KernelCache(fs::path folder, std::uintmax_t capacity) : folder_(std::move(folder)), capacity_(capacity) {}

std::optional<std::string> KernelCache::load(const KernelKey& key) const {
  if (folder_.empty()) return std::nullopt;
  const std::string header = serialize(key);
  const fs::path path = path_of(header);
  const std::string entry = contents_or_empty(path);
  if (entry.size() < header.size() + digest_size || !entry.starts_with(header)) return std::nullopt;

  std::string binary = entry.substr(header.size() + digest_size);
  if (entry.substr(header.size(), digest_size) != digest(binary)) return std::nullopt;
  std::error_code ignored;
  fs::last_write_time(path, fs::file_time_type::clock::now(), ignored);
  return binary;
}

void KernelCache::store(const KernelKey& key, std::string_view binary) const {
  if (folder_.empty()) return;
  std::error_code error;
  fs::create_directories(folder_, error);

  // The draft has the entries' extension, so that one left by a killed process is evicted in its turn.
  std::random_device random;
  const fs::path draft = folder_ / fmt::format("draft-{:08x}{:08x}{}", random(), random(), extension);
  const std::string header = serialize(key);
  std::ofstream file(draft, std::ios::binary);
  file << header << digest(binary) << binary;
  file.close();
  if (file) fs::rename(draft, path_of(header), error);
  if (!file || error) fs::remove(draft, error);
  evict();
}

fs::path KernelCache::path_of(std::string_view serialized_key) const {
  return folder_ / digest(serialized_key).append(extension);
}

void KernelCache::evict() const {
  std::error_code error;
  std::vector<std::pair<fs::file_time_type, fs::path>> entries;
  for (const fs::path& path : folder_entries(folder_)) {
    if (path.extension() == extension) entries.emplace_back(fs::last_write_time(path, error), path);
  }
  std::sort(entries.begin(), entries.end(), std::greater{});

  std::uintmax_t total = 0;
  for (const auto& [last_use, path] : entries) {
    const std::uintmax_t size = fs::file_size(path, error);
    if (!error) total += size;
    if (total > capacity_) fs::remove(path, error);
  }
}

}  // namespace graphynx::gpu
