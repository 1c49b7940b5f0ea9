#include "operators/sort/sort_words.hpp"

#include "operators/sort/sort_kernels.hpp"

namespace graphynx {

bool load_sort_words(const Vector& column, const SortKey& key, std::size_t offset, RowSet rows, u64* words) {
  const u64 flip = flip_of(key);
  if (column.dtype.is_variable()) {
    u32 longest = 0;
    for_each_text(column, rows, [&longest, words, offset, flip](std::size_t i, GxText text) {
      words[i] = text_word(text, offset) ^ flip;
      longest = std::max(longest, text.n);
    });
    return longest > offset + text_word_bytes;
  }
  if (rows.listed == nullptr) {
    load_flipped_ranks(column, rows.first, rows.count, flip, words);
  } else {
    gather_words(column, {rows.listed, rows.count}, words);
    turn_into_ranks(column.dtype, {words, rows.count}, flip);
  }
  return false;
}

std::size_t end_of_common_prefix(const Vector& column, RowSet rows, std::size_t offset) {
  constexpr std::size_t step = 64;
  const GxText model = column.text(rows[0]);
  std::size_t end = model.n;
  for (std::size_t done = 1; done < rows.count && end > offset; done += step) {
    for_each_text(column, rows.slice(done, std::min(step, rows.count - done)), [&](std::size_t /*i*/, GxText text) {
      end = std::min<std::size_t>(end, text.n);
      for (std::size_t at = offset; at < end; at += 8) {
        const u64 differing = load_unaligned<u64>(text.p + at) ^ load_unaligned<u64>(model.p + at);
        // The branch is on a shorter prefix, which is rare, and not on any difference, which is not.
        const u64 within = end - at < 8 ? differing << 8 * (8 - (end - at)) : differing;
        if (within != 0) end = at + std::countr_zero(differing) / 8;
      }
    });
  }
  return std::max(end, offset);
}

}  // namespace graphynx
