#pragma once

#include <cstddef>

// The process's one pool of memory for rows and hash tables. A fresh page costs more than the work that is done on it,
// so blocks are reused across steps and runs. Memory that stays unused for some seconds goes back to the system.
namespace graphynx::pool {

// Aligned to a cache line, and not cleared. Throws std::bad_alloc.
void* allocate(std::size_t bytes);
// Any thread may free a block. `bytes` is the size that was asked for.
void free(void* block, std::size_t bytes) noexcept;
// Keeps the contents that fit. A large block shrinks in place.
void* resize(void* block, std::size_t bytes, std::size_t new_bytes);

// Each thread keeps the blocks that it freed last, which are still in its cache. It calls this before it sleeps.
void flush_thread_cache() noexcept;

}  // namespace graphynx::pool
