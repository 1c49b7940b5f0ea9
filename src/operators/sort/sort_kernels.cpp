#include "operators/sort/sort_kernels.hpp"

#include <algorithm>

#include "columns/vector_access.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "operators/sort/sort_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace graphynx::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Words = hn::CappedTag<u64, 8>;
constexpr std::size_t prefetch_distance = 4096;

// As `gx_float_rank`, in a form that the compiler vectorises.
HWY_INLINE u64 rank_of_float(f64 value) {
  const u64 bits = gx_float_key(value);
  return bits ^ (static_cast<u64>(static_cast<i64>(bits) >> 63) | GX_SIGN_BIT);
}

// `words` and `ranks` may be the same array.
void ranks_of_words(const DType& type, const u64* words, std::size_t count, u64 flip, u64* ranks) {
  if (type == DType::f64) {
#pragma GCC ivdep
    for (std::size_t i = 0; i < count; ++i) ranks[i] = rank_of_float(gx_bits_f64(words[i])) ^ flip;
  } else if (type.is_float()) {
#pragma GCC ivdep
    for (std::size_t i = 0; i < count; ++i) ranks[i] = rank_of_float(gx_bits_f32(static_cast<u32>(words[i]))) ^ flip;
  } else {
    flip ^= type == DType::u64 ? 0 : GX_SIGN_BIT;
#pragma GCC ivdep
    for (std::size_t i = 0; i < count; ++i) ranks[i] = words[i] ^ flip;
  }
}

void load_flipped_ranks(const Vector& from, std::size_t first, std::size_t count, u64 flip, u64* HWY_RESTRICT ranks) {
  // A caller that reads in short blocks works on one while memory brings those after it.
  const std::size_t bytes = count * from.dtype.size();
  if (bytes <= prefetch_distance && (from.rows - first - count) * from.dtype.size() >= prefetch_distance) {
    const char* const ahead = from.data + first * from.dtype.size() + prefetch_distance;
    for (std::size_t at = 0; at < bytes; at += 64) __builtin_prefetch(ahead + at, 0, 2);
  }
  if (from.dtype.size() == sizeof(u64))
    return ranks_of_words(from.dtype, from.values<u64>() + first, count, flip, ranks);
  if (from.dtype == DType::i32 || from.dtype == DType::date) {
    const i32* const values = from.values<i32>() + first;
    for (std::size_t i = 0; i < count; ++i) ranks[i] = static_cast<u64>(i64{values[i]}) ^ flip ^ GX_SIGN_BIT;
    return;
  }
  load_words(from, first, count, ranks);
  ranks_of_words(from.dtype, ranks, count, flip, ranks);
}

WordSpread spread_of(std::span<const u64> words) {
  u64 least = words[0];
  u64 greatest = words[0];
  u64 differing = 0;
  for (const u64 word : words) {
    least = std::min(least, word);
    greatest = std::max(greatest, word);
    differing |= word ^ words[0];
  }
  return {least, greatest, differing};
}

void append_fields(std::span<const u64> words, u64 least, std::span<const BitField> fields, u64* HWY_RESTRICT packed) {
  constexpr std::size_t step = 1024;
  for (std::size_t first = 0; first < words.size(); first += step) {
    const std::size_t end = std::min(first + step, words.size());
    for (const BitField field : fields) {
      const u64 shift = field.shift;
      const u64 bits = field.bits;
      const u64 mask = (u64{1} << bits) - 1;
      for (std::size_t i = first; i < end; ++i) packed[i] = packed[i] << bits | ((words[i] - least) >> shift & mask);
    }
  }
}

std::size_t list_at_most(std::span<const u64> words, u64 bound, u32* HWY_RESTRICT places) {
  const Words d;
  std::size_t count = 0;
  std::size_t first = 0;
  for (; first + 64 <= words.size(); first += 64) {
    u64 above = 0;
    for (std::size_t i = 0; i < 64; i += hn::Lanes(d))
      above |= hn::BitsFromMask(d, hn::Gt(hn::LoadU(d, &words[first + i]), hn::Set(d, bound))) << i;
    for (u64 left = ~above; left != 0; left &= left - 1) places[count++] = first + std::countr_zero(left);
  }
  for (; first < words.size(); ++first) {
    if (words[first] <= bound) places[count++] = first;
  }
  return count;
}

BracketCounts copy_bracket(std::span<const u64> words, u64 least, u64 greatest, u64* HWY_RESTRICT inside) {
  const Words d;
  BracketCounts counts;
  std::size_t at = 0;
  for (; at + hn::Lanes(d) <= words.size(); at += hn::Lanes(d)) {
    const auto some = hn::LoadU(d, &words[at]);
    const auto is_below = hn::Lt(some, hn::Set(d, least));
    const auto is_inside = hn::Not(hn::Or(is_below, hn::Gt(some, hn::Set(d, greatest))));
    hn::StoreU(hn::Compress(some, is_inside), d, inside + counts.inside);
    counts = {counts.below + hn::CountTrue(d, is_below), counts.inside + hn::CountTrue(d, is_inside)};
  }
  for (const u64 word : words.subspan(at)) {
    counts.below += word < least ? 1 : 0;
    if (word >= least && word <= greatest) inside[counts.inside++] = word;
  }
  return counts;
}

void append_digits(std::span<const u64> words, const u8* valid, u64 zero, u16 digits, u16* HWY_RESTRICT numbers) {
  for (std::size_t i = 0; i < words.size(); ++i) {
    const auto digit = static_cast<u16>((words[i] - zero) * (valid != nullptr ? valid[i] : 1));
    numbers[i] = static_cast<u16>(numbers[i] * digits + digit);
  }
}

std::size_t find_tie(std::span<const u64> words, std::size_t first, unsigned low_bits) {
  const Words d;
  const u64 bound = u64{1} << low_bits;
  for (; first + hn::Lanes(d) < words.size(); first += hn::Lanes(d)) {
    const auto ties = hn::Lt(hn::Xor(hn::LoadU(d, &words[first]), hn::LoadU(d, &words[first + 1])), hn::Set(d, bound));
    if (!hn::AllFalse(d, ties)) return first + hn::FindKnownFirstTrue(d, ties);
  }
  for (; first + 1 < words.size(); ++first) {
    if ((words[first] ^ words[first + 1]) < bound) return first;
  }
  return words.size();
}

void compare_with_next(const u64* HWY_RESTRICT words, i8* HWY_RESTRICT signs, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) {
    const auto sign = static_cast<i8>((words[i] > words[i + 1] ? 1 : 0) - (words[i] < words[i + 1] ? 1 : 0));
    signs[i] = signs[i] != 0 ? signs[i] : sign;
  }
}

}  // namespace
}  // namespace graphynx::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace graphynx {

HWY_EXPORT(ranks_of_words);
HWY_EXPORT(load_flipped_ranks);
HWY_EXPORT(spread_of);
HWY_EXPORT(append_fields);
HWY_EXPORT(list_at_most);
HWY_EXPORT(copy_bracket);
HWY_EXPORT(append_digits);
HWY_EXPORT(find_tie);
HWY_EXPORT(compare_with_next);

void load_flipped_ranks(const Vector& from, std::size_t first, std::size_t count, u64 flip, u64* ranks) {
  HWY_DYNAMIC_DISPATCH(load_flipped_ranks)(from, first, count, flip, ranks);
}

void turn_into_ranks(const DType& type, std::span<u64> words, u64 flip) {
  HWY_DYNAMIC_DISPATCH(ranks_of_words)(type, words.data(), words.size(), flip, words.data());
}

WordSpread spread_of(std::span<const u64> words) { return HWY_DYNAMIC_DISPATCH(spread_of)(words); }

void append_fields(std::span<const u64> words, u64 least, std::span<const BitField> fields, u64* packed) {
  HWY_DYNAMIC_DISPATCH(append_fields)(words, least, fields, packed);
}

std::size_t list_at_most(std::span<const u64> words, u64 bound, u32* places) {
  return HWY_DYNAMIC_DISPATCH(list_at_most)(words, bound, places);
}

BracketCounts copy_bracket(std::span<const u64> words, u64 least, u64 greatest, u64* inside) {
  return HWY_DYNAMIC_DISPATCH(copy_bracket)(words, least, greatest, inside);
}

void append_digits(std::span<const u64> words, const u8* valid, u64 zero, u16 digits, u16* numbers) {
  HWY_DYNAMIC_DISPATCH(append_digits)(words, valid, zero, digits, numbers);
}

std::size_t find_tie(std::span<const u64> words, std::size_t first, unsigned low_bits) {
  return HWY_DYNAMIC_DISPATCH(find_tie)(words, first, low_bits);
}

void compare_with_next(const u64* words, std::span<i8> signs) {
  HWY_DYNAMIC_DISPATCH(compare_with_next)(words, signs.data(), signs.size());
}

}  // namespace graphynx
#endif
