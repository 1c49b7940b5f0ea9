// Compiled once for each instruction set, so the guard toggles as Highway asks.
#if defined(GRAPHYNX_BITMASKS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef GRAPHYNX_BITMASKS_INL
#undef GRAPHYNX_BITMASKS_INL
#else
#define GRAPHYNX_BITMASKS_INL
#endif

#include <hwy/highway.h>

#include "base/numbers.hpp"

HWY_BEFORE_NAMESPACE();
namespace graphynx::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// One bit for each of 64 bytes.
using Bits = u64;
inline constexpr std::size_t block_bytes = 64;
using BlockTag = hn::CappedTag<u8, block_bytes>;

template <class Test>
HWY_INLINE Bits bits_where(const char* block, const Test& test) {
  const BlockTag d;
  Bits bits = 0;
  for (std::size_t at = 0; at < block_bytes; at += hn::Lanes(d)) {
    bits |= hn::BitsFromMask(d, test(hn::LoadU(d, reinterpret_cast<const u8*>(block) + at))) << at;
  }
  return bits;
}

HWY_INLINE Bits bits_of(const char* block, char byte) {
  return bits_where(block,
                    [byte](auto bytes) HWY_ATTR { return hn::Eq(bytes, hn::Set(BlockTag(), static_cast<u8>(byte))); });
}

HWY_INLINE Bits first_bits(std::size_t count) { return count >= block_bytes ? ~Bits{0} : (Bits{1} << count) - 1; }

// Set from each opening quote up to, but not including, its closing quote. `carry` is all ones inside a quote.
HWY_INLINE Bits quoted_bits(Bits quotes, Bits carry) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
  const hn::Full128<u64> d;
  quotes = hn::GetLane(hn::CLMulLower(hn::Set(d, quotes), hn::Set(d, ~Bits{0})));
#else
  for (unsigned shift = 1; shift < block_bytes; shift *= 2) quotes ^= quotes << shift;
#endif
  return quotes ^ carry;
}

HWY_INLINE Bits carry_of(Bits quoted) { return static_cast<Bits>(static_cast<i64>(quoted) >> 63); }

}  // namespace graphynx::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
