#include "operators/join/build_side.hpp"

#include <algorithm>
#include <numeric>

#include "base/stopping.hpp"
#include "base/threads.hpp"
#include "columns/vector_access.hpp"

namespace graphynx {

std::vector<std::size_t> text_first(const std::vector<DType>& types) {
  std::vector<std::size_t> order(types.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_partition(order, [&](std::size_t index) { return types[index].is_variable(); });
  return order;
}

KeyLoader::KeyLoader(const KeyLayout& layout)
    : layout_(layout),
      words_(layout.shape.words * KeyIndex::block_rows),
      texts_(layout.shape.texts * KeyIndex::block_rows) {
  for (std::size_t at = 0; at < words_.size(); at += KeyIndex::block_rows) keys_.words.push_back(&words_[at]);
  for (std::size_t at = 0; at < texts_.size(); at += KeyIndex::block_rows) keys_.texts.push_back(&texts_[at]);
}

void KeyLoader::load(const Chunk& rows, std::size_t first, std::size_t count) {
  has_nulls_ = false;
  for (std::size_t i = 0; i < layout_.order.size(); ++i) {
    const Vector& key = rows.columns[layout_.order[i]];
    u64* const words = &words_[i * KeyIndex::block_rows];
    load_keys(key, first, count, words);
    if (i < layout_.shape.texts) load_texts(key, first, count, &texts_[i * KeyIndex::block_rows]);
    if (key.valid == nullptr) continue;
    for (std::size_t row = 0; row < count; ++row) words[row] &= u64{0} - key.valid[first + row];
    if (std::ranges::count(layout_.null_flags, layout_.order[i]) != 0) continue;
    if (!std::exchange(has_nulls_, true)) std::fill_n(can_match_, count, 1);
    for (std::size_t row = 0; row < count; ++row) can_match_[row] &= key.valid[first + row];
  }
  for (std::size_t i = layout_.order.size(); const std::size_t column : layout_.null_flags) {
    u64* const words = &words_[i++ * KeyIndex::block_rows];
    for (std::size_t row = 0; row < count; ++row) words[row] = rows.columns[column].is_valid(first + row) ? 1 : 0;
  }
}

BuildSide::BuildSide(const RowStore& rows, unsigned threads)
    : store_(rows), threads_(rows.rows() < 20'000 ? 1 : threads) {
  const std::size_t most_rows = std::clamp<std::size_t>(rows.rows() / (std::size_t{4} * threads_), 1 << 12, 1 << 16);
  for (std::size_t part = 0; part < rows.size(); ++part) {
    // A part on disk is read whole.
    const std::size_t step = rows.is_in_memory(part) ? most_rows : rows.rows_of(part);
    for (std::size_t first = 0; first < rows.rows_of(part); first += step)
      morsels_.push_back({part, first, std::min(step, rows.rows_of(part) - first), rows.first_row_of(part) + first});
  }
}

void BuildSide::for_each(const std::function<void(std::size_t, const Chunk&)>& visit) const {
  for_each_index(morsels_.size(), threads_, [&](std::size_t number) {
    throw_if_stopped(StopScope::current());
    const Morsel& morsel = morsels_[number];
    const Chunk* const held = store_.held(morsel.part);
    if (held != nullptr && held->rows == morsel.rows) return visit(number, *held);
    visit(number, held != nullptr ? held->slice(morsel.first, morsel.rows) : store_.get(morsel.part));
  });
}

}  // namespace graphynx
