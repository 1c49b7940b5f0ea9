#include "base/large_vector.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <new>

#include "base/numbers.hpp"

namespace graphynx {
namespace {

constexpr std::size_t huge_page = std::size_t{2} << 20;

// Smaller blocks would waste too much of a huge page.
bool is_mapped(std::size_t bytes) { return bytes >= huge_page; }

// Starts on a huge page, which the system does not promise by itself.
void* map_aligned(std::size_t bytes) {
  void* const mapped = ::mmap(nullptr, bytes + huge_page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) throw std::bad_alloc();
  const std::size_t before = (0 - reinterpret_cast<std::uintptr_t>(mapped)) % huge_page;
  char* const aligned = static_cast<char*>(mapped) + before;
  if (before != 0) ::munmap(mapped, before);
  ::munmap(aligned + bytes, huge_page - before);
  ::madvise(aligned, bytes, MADV_HUGEPAGE);
  return aligned;
}

}  // namespace

LargeMemory::~LargeMemory() {
  if (is_mapped(size_)) {
    ::munmap(data_, size_);
  } else {
    std::free(data_);
  }
}

void LargeMemory::grow(std::size_t bytes) {
  bytes = std::max(bytes, 2 * size_);
  LargeMemory larger;
  if (is_mapped(bytes)) bytes = round_up(bytes, huge_page);
  larger.data_ = is_mapped(bytes) ? map_aligned(bytes) : std::calloc(bytes, 1);
  if (larger.data_ == nullptr) throw std::bad_alloc();
  larger.size_ = bytes;
  if (is_mapped(size_)) {
    if (::mremap(data_, size_, bytes, MREMAP_MAYMOVE | MREMAP_FIXED, larger.data_) == MAP_FAILED) {
      // The target may be unmapped by now, and someone else's.
      larger.data_ = nullptr;
      larger.size_ = 0;
      throw std::bad_alloc();
    }
    data_ = nullptr;
    size_ = 0;
  } else if (size_ != 0) {
    std::memcpy(larger.data_, data_, size_);
  }
  *this = std::move(larger);
}

}  // namespace graphynx
