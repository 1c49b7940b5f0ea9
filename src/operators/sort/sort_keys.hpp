#pragma once

#include <compare>
#include <span>
#include <vector>

#include "columns/vector.hpp"

// The order of rows. Text is ordered by its bytes, NaN comes after all numbers, and null is equal to null.
namespace graphynx {

struct SortKey {
  std::size_t column;
  bool descending = false;
  bool nulls_first = false;
};

// The first so many columns, ascending.
std::vector<SortKey> leading_keys(std::size_t count);

// For `Chunk::pick`, and the same keys for the chunk that it gives.
std::vector<std::size_t> columns_of(std::span<const SortKey> keys);
std::vector<SortKey> in_turn(std::span<const SortKey> keys);

// Both chunks have the keys in the same places. This is for single rows, and is slow in a loop.
std::weak_ordering compare_rows(std::span<const SortKey> keys, const Chunk& a, std::size_t a_row, const Chunk& b,
                                std::size_t b_row);

// Words whose unsigned order is the ascending order of values that are not text. That of a null row may be anything.
void load_ranks(const Vector& from, std::size_t first, std::size_t count, u64* ranks);
void gather_ranks(const Vector& from, std::span<const u32> rows, u64* ranks);

// Sets the flag of the first row, and of each row that differs from the row before it in one of the keys, to 1. The
// other flags stay as they are, so a second call can add the changes of more keys.
void mark_changes(const Chunk& rows, std::span<const SortKey> keys, u8* flags);

// Whether a stable sort would leave every row in its place. It stops soon after the first row that is out of order.
bool is_sorted(const Chunk& rows, std::span<const SortKey> keys);

}  // namespace graphynx
