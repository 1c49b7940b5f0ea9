// Compiled once for each instruction set, so the guard toggles as Highway asks.
#if defined(GRAPHYNX_TEXT_SEARCH_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef GRAPHYNX_TEXT_SEARCH_INL
#undef GRAPHYNX_TEXT_SEARCH_INL
#else
#define GRAPHYNX_TEXT_SEARCH_INL
#endif

#include <algorithm>

#include "backends/cpu/primitive_kernels.hpp"
#include "expr/host_primitives.hpp"
#include "formats/csv/bitmasks-inl.hpp"

// What the kernels over text share. Sizes vary from row to row, so a branch on one is mispredicted. These functions
// read whole words and vectors, into the text's padding, and mask off what is past its end.
HWY_BEFORE_NAMESPACE();
namespace graphynx::cpu::HWY_NAMESPACE {

using namespace graphynx::HWY_NAMESPACE;

template <class T>
const T* argument(const Operands& operands, std::size_t index) {
  return static_cast<const T*>(operands.arguments[index]);
}

HWY_INLINE bool is_constant(const Operands& operands, std::size_t index) { return operands.row_masks[index] == 0; }

HWY_INLINE const char* chars_of(GxText text) { return reinterpret_cast<const char*>(text.p); }

// Up to 8 bytes, with zeros after them.
HWY_INLINE u64 head_of(GxText text) {
  static constexpr u64 masks[] = {
      0, 0xFF, 0xFFFF, 0xFFFFFF, 0xFFFFFFFF, 0xFFFFFFFFFF, 0xFFFFFFFFFFFF, 0xFFFFFFFFFFFFFF, 0xFFFFFFFFFFFFFFFF};
  return load_unaligned<u64>(text.p) & masks[std::min(text.n, 8U)];
}

HWY_INLINE bool texts_equal(GxText a, GxText b) {
  const u64 difference = (head_of(a) ^ head_of(b)) | (a.n ^ b.n);
  if ((difference | (a.n <= 8 ? 1 : 0)) == 0) return gx_same_bytes(a.p, b.p, a.n);
  return difference == 0;
}

HWY_INLINE bool text_starts_with(GxText text, GxText start) {
  return texts_equal(gx_text(text.p, std::min(text.n, start.n)), start);
}

HWY_INLINE bool text_ends_with(GxText text, GxText end) {
  const u32 size = std::min(text.n, end.n);
  return texts_equal(gx_text(text.p + (text.n - size), size), end);
}

// The bytes of a block that continue a character.
HWY_INLINE Bits continuing_bits(const char* block) {
  return bits_where(block, [](hn::Vec<BlockTag> bytes) HWY_ATTR {
    const hn::RebindToSigned<BlockTag> d;
    return hn::RebindMask(BlockTag(), hn::Lt(hn::BitCast(d, bytes), hn::Set(d, -64)));
  });
}

HWY_INLINE i64 characters_in(GxText text) {
  i64 length = text.n;
  std::size_t at = 0;
  for (; at + block_bytes < text.n; at += block_bytes) length -= std::popcount(continuing_bits(chars_of(text) + at));
  return length - std::popcount(continuing_bits(chars_of(text) + at) & first_bits(text.n - at));
}

// A text to look for, which is not empty. Three of its bytes rule out 64 places at a time.
class Needle {
 public:
  HWY_INLINE explicit Needle(GxText text)
      : text_(text), last_(text.n - 1), bytes_{chars_of(text)[0], chars_of(text)[last_ / 2], chars_of(text)[last_]} {}

  // Calls `use` with each place where the needle is, without overlaps, until it returns false.
  HWY_INLINE void for_each_place(GxText text, const auto& use) const {
    const std::size_t places = places_in(text);
    for (std::size_t at = 0, unused = 0; at < places; at += block_bytes) {
      for (Bits likely = likely_at(chars_of(text) + at) & first_bits(places - at); likely != 0; likely &= likely - 1) {
        const auto place = static_cast<u32>(at + std::countr_zero(likely));
        if (place < unused || (text_.n > std::size(bytes_) && !gx_same_bytes(text.p + place, text_.p, text_.n)))
          continue;
        if (!use(place)) return;
        unused = place + text_.n;
      }
    }
  }

  // Or GX_NOWHERE.
  HWY_INLINE u32 first_place(GxText text) const {
    u32 first = GX_NOWHERE;
    for_each_place(text, [&](u32 place) HWY_ATTR { return first = place, false; });
    return first;
  }

  // Lists the rows that may hold the needle, with no branch on what it finds. Returns how many there are.
  HWY_INLINE std::size_t list_likely_rows(const GxText* texts, std::size_t rows, u16* listed) const {
    std::size_t count = 0;
    for (std::size_t row = 0; row < rows; ++row) {
      const std::size_t places = places_in(texts[row]);
      Bits likely = 0;
      for (std::size_t at = 0; at < places; at += block_bytes)
        likely |= likely_at(chars_of(texts[row]) + at) & first_bits(places - at);
      listed[count] = static_cast<u16>(row);
      count += likely != 0 ? 1 : 0;
    }
    return count;
  }

 private:
  HWY_INLINE std::size_t places_in(GxText text) const { return std::max(text.n, last_) - last_; }
  HWY_INLINE Bits likely_at(const char* block) const {
    return bits_of(block, bytes_[0]) & bits_of(block + last_ / 2, bytes_[1]) & bits_of(block + last_, bytes_[2]);
  }

  GxText text_;
  u32 last_;
  char bytes_[3];
};

// The rows of a block that a required text does not rule out.
class LikelyRows {
 public:
  HWY_INLINE LikelyRows(const GxText* texts, std::size_t rows, GxText required) : count_(rows) {
    if (required.n != 0) {
      count_ = Needle(required).list_likely_rows(texts, rows, rows_);
    } else {
      for (std::size_t row = 0; row < rows; ++row) rows_[row] = static_cast<u16>(row);
    }
  }

  const u16* begin() const { return rows_; }
  const u16* end() const { return rows_ + count_; }

 private:
  u16 rows_[array_rows];
  std::size_t count_;
};

}  // namespace graphynx::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
