#include "base/memory_pool.hpp"

#include <pthread.h>
#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <chrono>
#include <cstring>
#include <map>
#include <mutex>
#include <new>
#include <set>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

#include "base/numbers.hpp"
#include "base/sanitizers.hpp"
#include "base/spin.hpp"

namespace graphynx::pool {
namespace {

constexpr std::size_t huge_page = std::size_t{2} << 20;
// The system's allocator reuses smaller blocks well.
constexpr std::size_t least_pooled_bytes = std::size_t{32} << 10;
constexpr std::size_t always_kept_bytes = std::size_t{32} << 20;
constexpr std::size_t thread_cache_bytes = std::size_t{2} << 20;
constexpr std::size_t cache_line = 64;

bool is_pooled(std::size_t bytes) { return bytes >= least_pooled_bytes && !is_sanitized; }

// The system's aligned allocation splits and joins blocks each time, and has no cache for each thread. So a small block
// is cut from a larger plain one, and the byte before it holds the distance. Sanitizers need the exact bounds.
void* allocate_small(std::size_t bytes) {
  if (is_sanitized) return ::operator new(bytes, std::align_val_t{cache_line});
  auto* const plain = static_cast<u8*>(::operator new(bytes + cache_line));
  const std::size_t distance = cache_line - reinterpret_cast<std::uintptr_t>(plain) % cache_line;
  plain[distance - 1] = static_cast<u8>(distance);
  return plain + distance;
}

void free_small(void* block) {
  if (is_sanitized) return ::operator delete(block, std::align_val_t{cache_line});
  if (auto* const aligned = static_cast<u8*>(block)) ::operator delete(aligned - aligned[-1]);
}

// Eight sizes to each doubling, so that blocks fit one another's places. The odd cache lines keep arrays that are
// walked together out of one cache set.
std::size_t size_class(std::size_t bytes) {
  constexpr std::size_t stagger = std::size_t{5} * 64;
  return round_up(bytes - stagger, std::min(std::bit_floor(bytes - stagger) / 8, huge_page / 8)) + stagger;
}

struct Extent {
  char* start;
  std::size_t bytes;

  // The huge pages that lie wholly inside it.
  Extent pages() const {
    const std::size_t before = (0 - reinterpret_cast<std::uintptr_t>(start)) % huge_page;
    return before < bytes ? Extent{start + before, (bytes - before) / huge_page * huge_page} : Extent{start, 0};
  }
};

// Mappings grow downwards, so keeping the upper end lets neighbours join.
Extent map_huge_pages(std::size_t bytes) {
  void* const mapped = ::mmap(nullptr, bytes + huge_page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) throw std::bad_alloc();
  const std::size_t after = reinterpret_cast<std::uintptr_t>(mapped) % huge_page;
  char* const start = static_cast<char*>(mapped) + huge_page - after;
  ::munmap(mapped, huge_page - after);
  if (after != 0) ::munmap(start + bytes, after);
  ::madvise(start, bytes, MADV_HUGEPAGE);
  return {start, bytes};
}

// Best fit, over free extents that join their neighbours.
class Heap {
 public:
  static Heap& get() {
    // Never destroyed, since threads may free blocks while the process ends.
    static Heap* const heap = [] {
      ::pthread_atfork([] { get().mutex_.lock(); }, [] { get().mutex_.unlock(); },
                       [] {
                         get().has_janitor_ = false;
                         get().mutex_.unlock();
                       });
      return new Heap;
    }();
    return *heap;
  }

  char* take(std::size_t bytes) {
    std::unique_lock lock = lock_soon(mutex_);
    is_idle_ = is_advised_ = false;
    used_bytes_ += bytes;
    if (const auto fit = by_size_.lower_bound({bytes, nullptr}); fit != by_size_.end()) {
      const Extent whole{fit->second, fit->first};
      remove(whole);
      insert({whole.start + bytes, whole.bytes - bytes});
      unneeded_bytes_ = std::min(unneeded_bytes_, free_bytes_);
      return whole.start;
    }
    // What is free is too scattered for this block. Giving up as much keeps the process near the size that it needs.
    const std::vector<Extent> surplus = detach(free_bytes_ > used_bytes_ / 8 ? bytes : 0);
    const std::size_t growth = std::clamp(used_bytes_ / 16, huge_page, 8 * huge_page);
    used_bytes_ -= bytes;
    lock.unlock();
    unmap(surplus);
    const Extent fresh = map_huge_pages(round_up(std::max(bytes, growth), huge_page));
    lock = lock_soon(mutex_);
    used_bytes_ += bytes;
    join({fresh.start, fresh.bytes - bytes});
    return fresh.start + fresh.bytes - bytes;
  }

  void give(Extent extent) {
    const std::unique_lock lock = lock_soon(mutex_);
    used_bytes_ -= extent.bytes;
    join(extent);
    if (free_bytes_ <= always_kept_bytes || has_janitor_) return;
    try {
      std::thread([this] { return_unneeded_memory(); }).detach();
      has_janitor_ = true;
    } catch (const std::system_error&) {
      unmap(detach(free_bytes_ - always_kept_bytes));
    }
  }

 private:
  void insert(Extent extent) {
    if (extent.bytes == 0) return;
    by_start_.emplace(extent.start, extent.bytes);
    by_size_.emplace(extent.bytes, extent.start);
    free_bytes_ += extent.bytes;
  }

  void remove(Extent extent) {
    by_start_.erase(extent.start);
    by_size_.erase({extent.bytes, extent.start});
    free_bytes_ -= extent.bytes;
  }

  void join(Extent extent) {
    if (const auto next = by_start_.find(extent.start + extent.bytes); next != by_start_.end()) {
      extent.bytes += next->second;
      remove({next->first, next->second});
    }
    const auto previous = std::make_reverse_iterator(by_start_.lower_bound(extent.start));
    if (previous != by_start_.rend() && previous->first + previous->second == extent.start) {
      extent = {previous->first, previous->second + extent.bytes};
      remove({previous->first, previous->second});
    }
    insert(extent);
  }

  // Takes about that many bytes out of the heap, the smallest extents first.
  std::vector<Extent> detach(std::size_t bytes) {
    std::vector<Extent> detached;
    for (auto next = by_size_.lower_bound({huge_page, nullptr}); next != by_size_.end() && bytes >= huge_page;) {
      const Extent whole{next->second, next->first};
      ++next;
      Extent pages = whole.pages();
      pages.bytes = std::min(pages.bytes, bytes / huge_page * huge_page);
      if (pages.bytes == 0) continue;
      remove(whole);
      const auto before = static_cast<std::size_t>(pages.start - whole.start);
      insert({whole.start, before});
      insert({pages.start + pages.bytes, whole.bytes - before - pages.bytes});
      bytes -= detached.emplace_back(pages).bytes;
    }
    unneeded_bytes_ = std::min(unneeded_bytes_, free_bytes_);
    return detached;
  }

  static void unmap(const std::vector<Extent>& extents) {
    for (const Extent& extent : extents) ::munmap(extent.start, extent.bytes);
  }

  // After an idle second the system may reclaim free pages if it is short of them. Those that nobody has needed for ten
  // seconds are unmapped.
  void return_unneeded_memory() {
    std::unique_lock lock(mutex_);
    for (bool may_shrink = true; may_shrink;) {
      unneeded_bytes_ = free_bytes_;
      for (int second = 0; second < 10; ++second) {
        is_idle_ = true;
        lock.unlock();
        std::this_thread::sleep_for(std::chrono::seconds(1));
        lock.lock();
        if (!is_idle_ || std::exchange(is_advised_, true)) continue;
        for (const auto& [start, bytes] : by_start_) {
          if (const Extent pages = Extent{start, bytes}.pages(); pages.bytes != 0)
            ::madvise(pages.start, pages.bytes, MADV_FREE);
        }
      }
      const std::vector<Extent> unneeded = detach(unneeded_bytes_);
      may_shrink = free_bytes_ > always_kept_bytes && !(is_idle_ && by_size_.rbegin()->first < 2 * huge_page);
      has_janitor_ = may_shrink;
      lock.unlock();
      unmap(unneeded);
      lock.lock();
    }
  }

  std::mutex mutex_;
  std::map<char*, std::size_t> by_start_;
  std::set<std::pair<std::size_t, char*>> by_size_;
  std::size_t used_bytes_ = 0;
  std::size_t free_bytes_ = 0;
  // The least that has been free since the janitor last looked.
  std::size_t unneeded_bytes_ = 0;
  bool has_janitor_ = false;
  bool is_idle_ = false;
  bool is_advised_ = false;
};

// Newest last. It is plain data, so that it can still be used while its thread ends.
struct ThreadCache {
  static constexpr std::size_t most_blocks = 24;

  char* take(std::size_t wanted) {
    for (std::size_t i = count; i-- > 0;) {
      if (blocks[i].bytes == wanted) return drop(i).start;
    }
    return nullptr;
  }

  Extent drop(std::size_t index) {
    const Extent block = blocks[index];
    std::copy(blocks + index + 1, blocks + count--, blocks + index);
    bytes -= block.bytes;
    return block;
  }

  Extent blocks[most_blocks];
  std::size_t count;
  std::size_t bytes;
  bool is_closed;
};

thread_local ThreadCache thread_cache;

struct ThreadCacheCloser {
  ThreadCacheCloser() = default;
  ThreadCacheCloser(const ThreadCacheCloser&) = delete;
  ThreadCacheCloser& operator=(const ThreadCacheCloser&) = delete;
  ~ThreadCacheCloser() {
    flush_thread_cache();
    thread_cache.is_closed = true;
  }
};

}  // namespace

void* allocate(std::size_t bytes) {
  if (!is_pooled(bytes)) return allocate_small(bytes);
  if (bytes >> 48 != 0) throw std::bad_alloc();
  char* const cached = thread_cache.take(size_class(bytes));
  return cached != nullptr ? cached : Heap::get().take(size_class(bytes));
}

void free(void* block, std::size_t bytes) noexcept {
  if (!is_pooled(bytes)) return free_small(block);
  const Extent extent{static_cast<char*>(block), size_class(bytes)};
  ThreadCache& cache = thread_cache;
  if (extent.bytes > thread_cache_bytes * 3 / 4 || cache.is_closed) return Heap::get().give(extent);
  thread_local const ThreadCacheCloser closer;
  while (cache.count == ThreadCache::most_blocks || cache.bytes + extent.bytes > thread_cache_bytes)
    Heap::get().give(cache.drop(0));
  cache.blocks[cache.count++] = extent;
  cache.bytes += extent.bytes;
}

void* resize(void* block, std::size_t bytes, std::size_t new_bytes) {
  // A much smaller block moves, or it would leave a hole that is just too small for the next of the old size.
  if (is_pooled(bytes) && is_pooled(new_bytes) && size_class(new_bytes) <= size_class(bytes) && new_bytes > bytes / 4) {
    const Extent tail{static_cast<char*>(block) + size_class(new_bytes), size_class(bytes) - size_class(new_bytes)};
    if (tail.bytes != 0) Heap::get().give(tail);
    return block;
  }
  void* const moved = allocate(new_bytes);
  if (block == nullptr) return moved;
  std::memcpy(moved, block, std::min(bytes, new_bytes));
  free(block, bytes);
  return moved;
}

void flush_thread_cache() noexcept {
  while (thread_cache.count != 0) Heap::get().give(thread_cache.drop(thread_cache.count - 1));
}

}  // namespace graphynx::pool
