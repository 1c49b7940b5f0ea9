#include <algorithm>

#include "backends/cpu/special_kernels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/text_kernels.cpp"
#include <hwy/foreach_target.h>

#include "base/hash-inl.hpp"
#include "formats/csv/bitmasks-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace graphynx::cpu::HWY_NAMESPACE {
namespace {

using namespace graphynx::HWY_NAMESPACE;

// Sizes vary from row to row, so a branch on one is mispredicted. These read into the padding instead.

template <class T>
const T* argument(const Operands& operands, std::size_t index) {
  return static_cast<const T*>(operands.arguments[index]);
}

// Up to 8 bytes, with zeros after them.
HWY_INLINE u64 head_of(GxText text) {
  static constexpr u64 masks[] = {
      0, 0xFF, 0xFFFF, 0xFFFFFF, 0xFFFFFFFF, 0xFFFFFFFFFF, 0xFFFFFFFFFFFF, 0xFFFFFFFFFFFFFF, 0xFFFFFFFFFFFFFFFF};
  return load_unaligned<u64>(text.p) & masks[std::min(text.n, 8U)];
}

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

void compare_texts(const Operands& operands, std::size_t rows, Arena& /*arena*/) {
  const auto* a = argument<GxText>(operands, 0);
  const auto* b = argument<GxText>(operands, 1);
  auto* HWY_RESTRICT are_equal = static_cast<u8*>(operands.result);
  for (std::size_t row = 0; row < rows; ++row) {
    const u64 difference = (head_of(a[row]) ^ head_of(b[row])) | (a[row].n ^ b[row].n);
    are_equal[row] = difference == 0;
    if ((difference | (a[row].n <= 8 ? 1 : 0)) == 0) are_equal[row] = gx_same_bytes(a[row].p, b[row].p, a[row].n);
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
  const auto continues = [](hn::Vec<BlockTag> bytes) HWY_ATTR {
    const hn::RebindToSigned<BlockTag> d;
    return hn::RebindMask(BlockTag(), hn::Lt(hn::BitCast(d, bytes), hn::Set(d, -64)));
  };
  for (std::size_t row = 0; row < rows; ++row) {
    const std::string_view text = as_view(texts[row]);
    i64 length = texts[row].n;
    std::size_t at = 0;
    for (; at + block_bytes < text.size(); at += block_bytes)
      length -= std::popcount(bits_where(text.data() + at, continues));
    lengths[row] = length - std::popcount(bits_where(text.data() + at, continues) & first_bits(text.size() - at));
  }
}

// Places are ruled out by three of the needle's bytes.
HWY_INLINE bool contains(std::string_view text, std::string_view needle) {
  if (needle.empty() || needle.size() > text.size()) return needle.empty();
  const std::size_t last = needle.size() - 1;
  const std::size_t places = text.size() - last;
  const char bytes[] = {needle[0], needle[last / 2], needle[last]};
  for (std::size_t at = 0; at < places; at += block_bytes) {
    const char* block = text.data() + at;
    Bits likely = bits_of(block, bytes[0]) & bits_of(block + last / 2, bytes[1]) & bits_of(block + last, bytes[2]);
    if (HWY_LIKELY(likely == 0)) continue;
    for (likely &= first_bits(places - at); likely != 0; likely &= likely - 1) {
      if (gx_starts_with(as_text(text.substr(at + std::countr_zero(likely))), as_text(needle))) return true;
    }
  }
  return false;
}

void search_texts(const Operands& operands, std::size_t rows, Arena& /*arena*/) {
  const auto* texts = argument<GxText>(operands, 0);
  const auto* needles = argument<GxText>(operands, 1);
  auto* HWY_RESTRICT are_found = static_cast<u8*>(operands.result);
  for (std::size_t row = 0; row < rows; ++row) are_found[row] = contains(as_view(texts[row]), as_view(needles[row]));
}

// Short text is often in the right case already.
template <bool upper>
void change_case(const Operands& operands, std::size_t rows, Arena& arena) {
  const auto* texts = argument<GxText>(operands, 0);
  auto* HWY_RESTRICT changed = static_cast<GxText*>(operands.result);
  for (std::size_t row = 0; row < rows; ++row) {
    changed[row] = texts[row];
    if (texts[row].n > 8 || gx_may_change_case(head_of(texts[row]), upper))
      changed[row] = gx_change_case(&arena, texts[row], upper);
  }
}

PrimitiveKernel find_text_kernel(const Primitive& primitive) {
  if (primitive.result != Kind::text && primitive.arguments[0] != Kind::text) return nullptr;
  switch (primitive.op) {
    case Op::key: return make_keys;
    case Op::equal: return compare_texts;
    case Op::select: return select_texts;
    case Op::length: return count_characters;
    case Op::contains: return search_texts;
    case Op::upper: return change_case<true>;
    case Op::lower: return change_case<false>;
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
