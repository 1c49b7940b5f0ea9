#include "core/large_vector.hpp"

#include <sys/mman.h>

#include <new>

#include "core/numbers.hpp"

namespace graphynx {
namespace {

constexpr std::size_t huge_page = std::size_t{2} << 20;

}  // namespace

void* allocate_large(std::size_t bytes) {
  if (bytes < huge_page) return ::operator new(bytes);
  void* memory = ::operator new(round_up(bytes, huge_page), std::align_val_t{huge_page});
  ::madvise(memory, round_up(bytes, huge_page), MADV_HUGEPAGE);
  return memory;
}

void free_large(void* memory, std::size_t bytes) {
  if (bytes < huge_page) return ::operator delete(memory);
  ::operator delete(memory, std::align_val_t{huge_page});
}

}  // namespace graphynx
