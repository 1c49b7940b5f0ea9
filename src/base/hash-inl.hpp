// Compiled once for each instruction set, so the guard toggles as Highway asks.
#if defined(GRAPHYNX_HASH_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef GRAPHYNX_HASH_INL
#undef GRAPHYNX_HASH_INL
#else
#define GRAPHYNX_HASH_INL
#endif

#include <hwy/highway.h>

#include "base/portable.hpp"

HWY_BEFORE_NAMESPACE();
namespace graphynx::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// `gx_hash` in each lane.
template <class Words>
HWY_INLINE Words hash_words(Words hash, Words word) {
  const hn::DFromV<Words> d;
  const Words mixed = hn::Mul(hn::Xor(hash, word), hn::Set(d, GX_HASH_FIRST_FACTOR));
  return hn::Mul(hn::Xor(mixed, hn::ShiftRight<32>(mixed)), hn::Set(d, GX_HASH_SECOND_FACTOR));
}

}  // namespace graphynx::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
