#pragma once

#include <span>

#include "columns/vector.hpp"

// The loops of sorting that use vector instructions.
namespace graphynx {

// Words whose unsigned order is the order of some neighbouring values that are not text, each xored with `flip`.
void load_flipped_ranks(const Vector& from, std::size_t first, std::size_t count, u64 flip, u64* ranks);
// The same in place, from the values' words.
void turn_into_ranks(const DType& type, std::span<u64> words, u64 flip);

struct WordSpread {
  u64 least;
  u64 greatest;
  // The bits that are not the same in all words.
  u64 differing;
};

// There is at least one word.
WordSpread spread_of(std::span<const u64> words);

struct BitField {
  unsigned shift;
  unsigned bits;
};

// Shifts the fields of each word, less `least`, into the low end of its packed key.
void append_fields(std::span<const u64> words, u64 least, std::span<const BitField> fields, u64* packed);

// Lists the places of the words that are at most `bound`, and returns their count.
std::size_t list_at_most(std::span<const u64> words, u64 bound, u32* places);

struct BracketCounts {
  std::size_t below = 0;
  std::size_t inside = 0;
};

// Copies the words from `least` to `greatest`. `inside` has room for all the words, and for 8 more.
BracketCounts copy_bracket(std::span<const u64> words, u64 least, u64 greatest, u64* inside);

// Appends a digit in base `digits` to each number: the word less `zero`, or 0 if the word is not valid.
void append_digits(std::span<const u64> words, const u8* valid, u64 zero, u16 digits, u16* numbers);

// The first place from `first` on whose word equals the next one above the low bits, or the count of the words.
std::size_t find_tie(std::span<const u64> words, std::size_t first, unsigned low_bits);

// Sets each sign that is 0 to -1 or 1 if the word at its place is less or greater than the next word.
void compare_with_next(const u64* words, std::span<i8> signs);

}  // namespace graphynx
