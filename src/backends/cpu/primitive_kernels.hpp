#pragma once

#include "backends/cpu/block.hpp"

namespace graphynx::cpu {

struct Operands {
  void* result;
  const void* arguments[3];
  // All ones, or 0 for a constant, of which only the first strip is read.
  std::size_t row_masks[3];
};

using PrimitiveKernel = void (*)(const Operands&, std::size_t rows, Arena&);

// The loop for an entry of `primitives()`, in the best instruction set of this CPU.
PrimitiveKernel primitive_kernel(u32 primitive);

const char* instruction_set();

// For each row the place of its word among `candidates`, from 1, or 0.
void find_among(std::span<const u64> candidates, const u64* words, std::size_t rows, u64* places);

// Of flags.
std::size_t count_set(const u8* flags, std::size_t rows);
// `flags &= other`; returns how many are still set.
std::size_t keep_set(u8* flags, const u8* other, std::size_t rows);
// Writes the numbers of the rows that are set, and returns their count. It reads flags, and needs room for numbers, up
// to a whole strip past the end.
std::size_t list_set(const u8* flags, std::size_t rows, u16* numbers);
bool any_both(const u8* a, const u8* b, std::size_t rows);

}  // namespace graphynx::cpu
