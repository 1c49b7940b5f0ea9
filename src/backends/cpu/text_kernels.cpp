#include <algorithm>

#include "backends/cpu/special_kernels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/text_kernels.cpp"
#include <hwy/foreach_target.h>

#include "backends/cpu/text_search-inl.hpp"
#include "base/hash-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace graphynx::cpu::HWY_NAMESPACE {
namespace {

HWY_INLINE u64 choose(bool condition, u64 yes, u64 no) { return no ^ ((yes ^ no) & (0 - static_cast<u64>(condition))); }

void make_keys(const Operands& operands, std::size_t rows, Arena& /*arena*/) {
  const auto* HWY_RESTRICT texts = argument<GxText>(operands, 0);
  auto* HWY_RESTRICT keys = static_cast<u64*>(operands.result);
  u32 largest = 0;
#pragma GCC unroll 4
  for (std::size_t row = 0; row < rows; ++row) {
    keys[row] = head_of(texts[row]);
    largest = in_register(std::max(largest, texts[row].n));
  }
  if (largest <= 8) {
    const hn::CappedTag<u64, strip_rows> d;
    for (std::size_t row = 0; row < rows; row += hn::Lanes(d)) {
      hn::Vec<decltype(d)> pointer;
      hn::Vec<decltype(d)> size;
      hn::LoadInterleaved2(d, reinterpret_cast<const u64*>(texts + row), pointer, size);
      const auto head = hn::LoadU(d, keys + row);
      auto key = hn::Or(head, hn::ShiftLeft<56>(size));
      if (largest == 8) {
        const auto hashed = hn::Or(hash_words(hn::Set(d, 8), head), hn::Set(d, GX_SIGN_BIT));
        key = hn::IfThenElse(hn::TestBit(size, hn::Set(d, 8)), hashed, key);
      }
      hn::StoreU(key, d, keys + row);
    }
    return;
  }
  for (std::size_t row = 0; row < rows; ++row) {
    const GxText text = texts[row];
    u64 hash = choose(text.n > 8, gx_hash(text.n, keys[row]), text.n);
    for (u32 at = 8; at + 8 < text.n; at += 8) hash = gx_hash(hash, load_unaligned<u64>(text.p + at));
    hash = gx_hash(hash, load_unaligned<u64>(text.p + std::max(text.n, 8U) - 8));
    keys[row] = choose(text.n < 8, keys[row] | u64{text.n} << 56, hash | GX_SIGN_BIT);
  }
}

void select_texts(const Operands& operands, std::size_t rows, Arena& /*arena*/) {
  const auto* conditions = argument<u8>(operands, 0);
  const GxText* const choices[] = {argument<GxText>(operands, 2), argument<GxText>(operands, 1)};
  auto* HWY_RESTRICT texts = static_cast<GxText*>(operands.result);
#pragma GCC unroll 4
  for (std::size_t row = 0; row < rows; ++row) texts[row] = choices[conditions[row] & 1][row];
}

void count_characters(const Operands& operands, std::size_t rows, Arena& /*arena*/) {
  const auto* texts = argument<GxText>(operands, 0);
  auto* HWY_RESTRICT lengths = static_cast<i64*>(operands.result);
  for (std::size_t row = 0; row < rows; ++row) lengths[row] = characters_in(texts[row]);
}

PrimitiveKernel find_text_kernel(const Primitive& primitive) {
  if (primitive.result != Kind::text && primitive.arguments[0] != Kind::text) return nullptr;
  switch (primitive.op) {
    case Op::key: return make_keys;
    case Op::select: return select_texts;
    case Op::length: return count_characters;
    default: return nullptr;
  }
}

}  // namespace
}  // namespace graphynx::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace graphynx::cpu {
namespace {
HWY_EXPORT(find_text_kernel);
}

PrimitiveKernel text_kernel(const Primitive& primitive) { return HWY_DYNAMIC_DISPATCH(find_text_kernel)(primitive); }

}  // namespace graphynx::cpu
#endif
