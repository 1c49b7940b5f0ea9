#include "operators/aggregate/split_texts.hpp"

#include <algorithm>
#include <array>

namespace graphynx {
namespace {

constexpr u32 most_split_bytes = 15;
// No power of two, so that the arrays do not share cache sets.
constexpr std::size_t array_words = GroupBlock::most_rows + 8;

// By a text's size: the bits of its head and of its tail that are bytes of it, and the size as the tail has it.
struct alignas(32) SplitMasks {
  u64 head;
  u64 tail;
  u64 size;
};
constexpr auto split_masks = [] {
  const auto low_bytes = [](u32 count) { return count >= 8 ? ~u64{0} : (u64{1} << 8 * count) - 1; };
  std::array<SplitMasks, most_split_bytes + 1> masks{};
  for (u32 size = 0; size <= most_split_bytes; ++size)
    masks[size] = {low_bytes(size), low_bytes(std::max(size, 8U) - 8), u64{size} << 56};
  return masks;
}();

// `valid` may be null.
void split_texts(const GxText* texts, const u8* valid, std::size_t rows, u64* __restrict heads, u64* __restrict tails) {
  u32 sizes = 0;
#pragma GCC unroll 4
  for (std::size_t row = 0; row < rows; ++row) {
    const u32 size = valid != nullptr ? texts[row].n & (0U - valid[row]) : texts[row].n;
    const SplitMasks& masks = split_masks[size & most_split_bytes];
    heads[row] = in_register(load_unaligned<u64>(texts[row].p) & masks.head);
    tails[row] = (load_unaligned<u64>(texts[row].p + 8) & masks.tail) | masks.size;
    sizes |= size;
  }
  for (std::size_t row = 0; sizes > most_split_bytes && row < rows; ++row) {
    if (texts[row].n <= most_split_bytes || (valid != nullptr && valid[row] == 0)) continue;
    heads[row] = 0;
    tails[row] = gx_text_key(texts[row]);
  }
}

}  // namespace

TextSplitter::TextSplitter(const GroupLayout& layout) : layout_(layout), words_(2 * array_words * layout.shape.texts) {}

const void* const* TextSplitter::split(std::span<const void* const> arrays, std::size_t rows) {
  arrays_.assign(arrays.begin(), arrays.end());
  for (u32 i = 0; i < layout_.shape.texts; ++i) {
    const auto* const valid = static_cast<const u8*>(arrays[i]);
    u64* const heads = &words_[2 * array_words * i];
    u64* const tails = heads + array_words;
    split_texts(static_cast<const GxText*>(arrays[layout_.shape.words + i]),
                std::memchr(valid, 0, rows) != nullptr ? valid : nullptr, rows, heads, tails);
    arrays_[i] = tails;
    arrays_[layout_.first_head() + i] = heads;
  }
  return arrays_.data();
}

}  // namespace graphynx
