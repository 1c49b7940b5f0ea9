#include "backends/cpu/row_partitions.hpp"

#include <algorithm>

namespace graphynx::cpu {
namespace {

constexpr std::size_t chunk_rows = 64;

bool has_value(const GroupLayout::Accumulator& accumulator) { return accumulator.kind != Accumulation::count; }
bool has_text(const GroupLayout::Accumulator& accumulator) { return accumulator.kind >= Accumulation::first_text; }

}  // namespace

bool RowPartitions::can_hold(const GroupLayout& layout) {
  return layout.key_order.size() % 64 + layout.accumulators.size() < 64;
}

RowPartitions::RowPartitions(const GroupLayout& layout)
    : layout_(layout),
      first_flag_(layout.key_order.size() % 64),
      row_words_(1 + layout.shape.words + layout.shape.texts + std::ranges::count_if(layout.accumulators, has_value)) {
  // It costs nothing until it is used, whereas growing a mapping stops every thread that wants a fresh page.
  for (LargeVector<u64>& section : sections_) section.reserve(std::size_t{1} << 20);
}

void RowPartitions::clear() {
  for (LargeVector<u64>& section : sections_) section.clear();
  for (std::vector<std::size_t>& chunks : chunks_) chunks.clear();
  cursors_ = {};
  texts_.clear();
  words_ = 0;
}

std::size_t RowPartitions::take_room(std::size_t partition) {
  Cursor& cursor = cursors_[partition];
  if (cursor.next == cursor.end) [[unlikely]] {
    LargeVector<u64>& section = sections_[partition / section_size];
    cursor.next = chunks_[partition].emplace_back(section.size());
    section.extend(chunk_rows * row_words_);
    cursor.end = section.size();
    words_ += chunk_rows * row_words_;
  }
  return std::exchange(cursor.next, cursor.next + row_words_);
}

u64 RowPartitions::keep(GxText text) {
  const u64 ref = gx_text_ref(texts_.size(), text.n);
  std::copy_n(text.p, text.n, texts_.extend(text.n));
  return ref;
}

void RowPartitions::add(const GroupBlock& block, std::vector<u64>& sampled_hashes) {
  const std::size_t rows = block.rows;
  u64 hashes[block_rows] = {};
  for (const u64* words : block.keys.words) {
    for (std::size_t row = 0; row < rows; ++row) hashes[row] = gx_hash(hashes[row], words[row]);
  }
  u32 picked[block_rows];
  std::size_t offsets[block_rows];
  std::size_t count = 0;
  for (u32 row = 0; row < rows; ++row) {
    if (block.alive[row] == 0) continue;
    if (partition_of(hashes[row]) == 0) sampled_hashes.push_back(hashes[row]);
    picked[count] = row;
    offsets[count++] = take_room(partition_of(hashes[row]));
  }
  // Only now have the sections stopped moving.
  u64* places[block_rows];
  for (std::size_t i = 0; i < count; ++i) {
    places[i] = &sections_[partition_of(hashes[picked[i]]) / section_size][offsets[i]];
    __builtin_prefetch(places[i] + row_words_ - 1, 1);
  }
  std::size_t word = 0;
  const auto put = [&](const auto& word_of) {
    for (std::size_t i = 0; i < count; ++i) places[i][word] = word_of(picked[i]);
    ++word;
  };

  u64 last_words[block_rows];
  std::copy_n(block.keys.words.back(), rows, last_words);
  for (std::size_t i = 0; i < layout_.accumulators.size(); ++i) {
    const auto* valid = static_cast<const u8*>(block.arrays[2 * i]);
    for (std::size_t row = 0; row < rows; ++row) last_words[row] |= u64{valid[row] & 1U} << (first_flag_ + i);
  }
  put([first = block.first_position](u32 row) { return first + row; });
  for (u32 i = 0; i < layout_.shape.words; ++i)
    put([words = i + 1 == layout_.shape.words ? last_words : block.keys.words[i]](u32 row) { return words[row]; });
  for (u32 i = 0; i < layout_.shape.texts; ++i)
    put([&](u32 row) { return block.keys.words[i][row] == 0 ? 0 : keep(block.keys.texts[i][row]); });
  for (std::size_t i = 0; i < layout_.accumulators.size(); ++i) {
    const auto* valid = static_cast<const u8*>(block.arrays[2 * i]);
    const void* values = block.arrays[2 * i + 1];
    if (has_text(layout_.accumulators[i])) {
      put([&](u32 row) { return valid[row] == 0 ? 0 : keep(static_cast<const GxText*>(values)[row]); });
    } else if (has_value(layout_.accumulators[i])) {
      put([words = static_cast<const u64*>(values)](u32 row) { return words[row]; });
    }
  }
}

void RowPartitions::add_to(KeyIndex& groups, std::size_t partition) const {
  const std::size_t accumulators = layout_.accumulators.size();
  std::vector<std::array<u64, block_rows>> words(row_words_);
  std::vector<std::array<u8, block_rows>> flags(accumulators + 1);
  std::vector<std::array<GxText, block_rows>> texts(layout_.shape.texts +
                                                    std::ranges::count_if(layout_.accumulators, has_text));
  std::vector<std::size_t> word_of_text;
  flags.back().fill(1);

  KeyBlock keys;
  std::vector<const void*> arrays;
  std::size_t word = 1;
  const auto next_text = [&] {
    word_of_text.push_back(word++);
    return texts[word_of_text.size() - 1].data();
  };
  while (keys.words.size() < layout_.shape.words) keys.words.push_back(words[word++].data());
  while (keys.texts.size() < layout_.shape.texts) keys.texts.push_back(next_text());
  for (std::size_t i = 0; i < accumulators; ++i) {
    arrays.push_back(flags[i].data());
    if (has_text(layout_.accumulators[i])) {
      arrays.push_back(next_text());
    } else {
      arrays.push_back(words[has_value(layout_.accumulators[i]) ? word++ : 0].data());
    }
  }

  const u64* const section = sections_[partition / section_size].data();
  const std::vector<std::size_t>& chunks = chunks_[partition];
  for (std::size_t chunk = 0; chunk < chunks.size();) {
    std::size_t rows = 0;
    for (; chunk < chunks.size() && rows < block_rows; ++chunk) {
      const bool is_last = chunk + 1 == chunks.size();
      const std::size_t count = is_last ? (cursors_[partition].next - chunks[chunk]) / row_words_ : chunk_rows;
      for (std::size_t at = 0; !is_last && at < chunk_rows * row_words_; at += 8)
        __builtin_prefetch(section + chunks[chunk + 1] + at);
      for (std::size_t i = 0, stride = row_words_; i < stride; ++i) {
        const u64* const from = section + chunks[chunk] + i;
        u64* const to = &words[i][rows];
        for (std::size_t row = 0; row < count; ++row) to[row] = from[row * stride];
      }
      rows += count;
    }
    u64* const last_words = words[layout_.shape.words].data();
    for (std::size_t i = 0; i < accumulators; ++i)
      std::transform(last_words, last_words + rows, flags[i].begin(),
                     [bit = first_flag_ + i](u64 last) { return last >> bit & 1; });
    std::for_each_n(last_words, rows, [mask = (u64{1} << first_flag_) - 1](u64& last) { last &= mask; });
    for (std::size_t i = 0; i < texts.size(); ++i) {
      for (std::size_t row = 0; row < rows; ++row) {
        texts[i][row] = gx_text_at(texts_.data(), words[word_of_text[i]][row]);
        __builtin_prefetch(texts[i][row].p);
      }
    }
    add_block(groups, layout_, {keys, arrays, flags.back().data(), rows, words[0].data()});
  }
}

}  // namespace graphynx::cpu
