#include "operators/join/lookup_table.hpp"

#include <algorithm>
#include <cstring>

#include "base/errors.hpp"
#include "base/threads.hpp"
#include "columns/vector_access.hpp"
#include "operators/join/hash_build.hpp"
#include "operators/join/repeated_keys.hpp"

namespace graphynx {
namespace {

constexpr std::size_t block_rows = KeyIndex::block_rows;

KeyLayout layout_of(const RowStore& rows, const LookupTable::Options& options) {
  std::vector<DType> types;
  KeyLayout layout;
  for (std::size_t key = 0; key < options.keys; ++key) {
    types.push_back(rows.shape().columns[key].dtype);
    if (options.nulls_match && rows.has_nulls(key)) layout.null_flags.push_back(key);
  }
  layout.order = text_first(types);
  layout.shape = {static_cast<u32>(types.size() + layout.null_flags.size()),
                  static_cast<u32>(std::ranges::count_if(types, &DType::is_variable))};
  return layout;
}

}  // namespace

u64 LookupTable::bytes_for(const Chunk& shape, std::size_t keys, u64 rows, u64 row_bytes) {
  // Slots at their sparsest, the rows' places, and the entry's own word.
  u64 bytes = 6 * sizeof(u32) + 3 * sizeof(u32) + sizeof(u64);
  for (std::size_t i = 0; i < shape.columns.size(); ++i) {
    const Vector& column = shape.columns[i];
    // `row_bytes` has the values themselves, and a word for each text. This is what a word adds to a narrower value.
    if (!column.dtype.is_variable()) bytes += column.width * sizeof(u64) - column.row_bytes();
    if (column.dtype.is_variable() && i < keys) bytes += sizeof(u64);
  }
  return rows * bytes + row_bytes;
}

LookupTable::LookupTable(const RowStore& rows, const Options& options)
    : layout_(layout_of(rows, options)), index_(layout_.shape, 1) {
  if (rows.rows() > most_rows)
    throw DataError("the right side of a join has more than 2^31 rows", "put the larger table on the left");
  const BuildSide side(rows, options.threads);
  lay_out_rows(rows, options.keys);
  const std::vector<u64> texts = text_starts(side, options.keys, rows.shape().columns.size());
  const std::size_t spare_bytes = texts.back() + text_padding;

  if (options.is_for_cpu && layout_.shape.words == 1) dense_ = DenseIndex::of(side);
  Buffer<u32> places;
  bool may_repeat = !options.only_tells_presence;
  if (dense_) {
    may_repeat = may_repeat && dense_->size() != side.rows();
    if (may_repeat || row_words_ != 0) places = number_dense_keys(side);
    index_.bytes().extend_for_overwrite(spare_bytes);
  } else {
    HashedKeys hashed = hash_keys_of(side, layout_, spare_bytes);
    index_ = std::move(hashed.index);
    places = std::move(hashed.entries);
    may_repeat = may_repeat && hashed.has_repeats;
    has_plain_keys_ = !hashed.has_repeats && !rows.has_nulls(0);
    // A smaller table is in the cache itself, and a larger filter would not be.
    if (options.is_for_cpu && side.rows() > 20'000 && side.rows() < 12'000'000) filter_.emplace(index_, side.threads());
  }
  std::memset(&index_.bytes()[index_.bytes().size() - text_padding], 0, text_padding);

  if (may_repeat) {
    if (dense_) std::fill_n(dense_matches_.reserve(dense_->size() + 1), 1, 0);
    const std::size_t repeat =
        dense_ ? place_repeated_keys(places.view(), dense_->size(), dense_matches_.data(), 1, side.threads())
               : place_repeated_keys(places.view(), side.rows(), index_.own_words(0), index_.stride(), side.threads());
    // A dense index also has fewer keys than rows if some are null.
    if (repeat != side.rows()) repeated_row_ = repeat;
    if (!repeated_row_) places = number_dense_keys(side);
  }
  if (row_words_ == 0) return;
  std::fill_n(rows_.extend_for_overwrite((side.rows() + 1) * row_words_), row_words_, 0);
  side.for_each([&, start = index_.bytes().size() - spare_bytes](std::size_t morsel, const Chunk& from) {
    store_rows(from, &places[side.morsels()[morsel].first_row], start + texts[morsel]);
  });
}

void LookupTable::lay_out_rows(const RowStore& rows, std::size_t keys) {
  u32 bits = 0;
  for (std::size_t column = keys; column < rows.shape().columns.size(); ++column) {
    first_words_.push_back(first_words_.back() + static_cast<u32>(rows.shape().columns[column].width));
    validity_bits_.push_back(rows.has_nulls(column) ? std::optional(bits++) : std::nullopt);
  }
  row_words_ = first_words_.back() + (bits + 63) / 64;
}

std::optional<std::pair<u32, u64>> LookupTable::validity_of(std::size_t column) const {
  const std::optional<u32> bit = validity_bits_[column];
  return bit ? std::optional(std::pair(first_words_.back() + *bit / 64, u64{1} << *bit % 64)) : std::nullopt;
}

Buffer<u32> LookupTable::number_dense_keys(const BuildSide& side) const {
  Buffer<u32> numbers(side.rows());
  side.for_each([&](std::size_t morsel, const Chunk& rows) {
    const Vector& keys = rows.columns[0];
    for (std::size_t first = 0; first < rows.rows; first += block_rows) {
      const std::size_t count = std::min(block_rows, rows.rows - first);
      u64 words[block_rows];
      u64 found[block_rows];
      load_words(keys, first, count, words);
      dense_.value().find(words, count, found);
      u32* const to = &numbers[side.morsels()[morsel].first_row + first];
      for (std::size_t row = 0; row < count; ++row) to[row] = static_cast<u32>(found[row]);
      for (std::size_t row = 0; keys.valid != nullptr && row < count; ++row) to[row] &= 0U - keys.valid[first + row];
    }
  });
  return numbers;
}

// A block of rows is put together in the cache, and each row then goes to its place whole. The texts of a row are
// neighbours too, so a probe misses the cache once for all of them.
void LookupTable::store_rows(const Chunk& from, const u32* places, u64 text_start) {
  const std::span<const Vector> columns = std::span(from.columns).last(validity_bits_.size());
  const std::size_t step = std::clamp<std::size_t>(4096 / row_words_, 1, block_rows);
  std::vector<std::size_t> text_columns;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (columns[i].dtype.is_variable()) text_columns.push_back(i);
  }
  const Buffer<u64> block(step * row_words_);
  const Buffer<GxText> texts(step * text_columns.size());
  const std::size_t stride = row_words_;
  for (std::size_t first = 0; first < from.rows; first += step) {
    const std::size_t count = std::min(step, from.rows - first);
    for (std::size_t row = 0; stride != first_words_.back() && row < count; ++row)
      std::fill(&block[row * stride + first_words_.back()], block.data() + (row + 1) * stride, 0);
    for (std::size_t i = 0; i < columns.size(); ++i) {
      for (std::size_t element = 0; !columns[i].dtype.is_variable() && element < columns[i].width; ++element) {
        u64 words[block_rows];
        load_words(columns[i], first, count, words, element);
        u64* const to = &block[first_word(i) + element];
        for (std::size_t row = 0; row < count; ++row) to[row * stride] = in_register(words[row]);
      }
      const std::optional<std::pair<u32, u64>> validity = validity_of(i);
      for (std::size_t row = 0; validity && row < count; ++row)
        block[row * stride + validity->first] |= columns[i].is_valid(first + row) ? validity->second : 0;
    }
    for (std::size_t i = 0; i < text_columns.size(); ++i)
      load_texts(columns[text_columns[i]], first, count, &texts[i * step]);
    for (std::size_t row = 0; row < count; ++row) {
      __builtin_prefetch(&rows_[places[std::min(first + row + 16, from.rows - 1)] * stride], 1);
      if (places[first + row] == 0) continue;
      u64* const words = &block[row * stride];
      for (std::size_t i = 0; i < text_columns.size(); ++i) {
        const GxText text = columns[text_columns[i]].is_valid(first + row) ? texts[i * step + row] : GxText{};
        words[first_word(text_columns[i])] = gx_text_ref(text_start, text.n);
        std::copy_n(text.p, text.n, &index_.bytes()[std::exchange(text_start, text_start + text.n)]);
      }
      u64* const to = &rows_[places[first + row] * stride];
      for (std::size_t word = 0; word < stride; ++word) to[word] = in_register(words[word]);
    }
  }
}

std::vector<u64> LookupTable::few_keys() const {
  if (!has_plain_keys_ || layout_.shape.words != 1 || index_.entry_count() > 20) return {};
  std::vector<u64> keys;
  for (std::size_t entry = 1; entry < index_.entry_count(); ++entry) {
    keys.push_back(*index_.entry(entry));
    if (layout_.shape.texts != 0 && gx_key_is_hashed(keys.back())) return {};
  }
  return keys;
}

// Asks the table only for the keys that pass the filter. False if the first rows show that most would.
bool LookupTable::find_few(const KeyBlock& keys, std::size_t rows, u32* entries) const {
  constexpr std::size_t sampled = 32;
  constexpr std::size_t most_words = 4;
  if (rows < 2 * sampled || keys.words.size() > most_words) return false;
  u32 likely[block_rows + 1];
  std::size_t count = filter_.value().select(keys, 0, sampled, likely);
  if (count > sampled * 2 / 5) return false;
  count += filter_.value().select(keys, sampled, rows, likely + count);

  u64 words[most_words][block_rows];
  GxText texts[most_words][block_rows];
  KeyBlock some = keys;
  for (std::size_t key = 0; key < keys.words.size(); ++key) {
    for (std::size_t i = 0; i < count; ++i) words[key][i] = keys.words[key][likely[i]];
    some.words[key] = words[key];
  }
  for (std::size_t key = 0; key < keys.texts.size(); ++key) {
    for (std::size_t i = 0; i < count; ++i) texts[key][i] = keys.texts[key][likely[i]];
    some.texts[key] = texts[key];
  }
  u32 found[block_rows];
  index_.find(some, count, found);
  std::fill_n(entries, rows, 0);
  for (std::size_t i = 0; i < count; ++i) entries[likely[i]] = found[i];
  return true;
}

void LookupTable::probe(const KeyBlock& keys, std::size_t rows, u64* matches) const {
  if (dense_) {
    dense_->find(keys.words[0], rows, matches);
    for (std::size_t row = 0; repeated_row_ && row < rows; ++row)
      matches[row] = in_register(dense_matches_[matches[row]]);
    return;
  }
  u32 entries[block_rows];
  if (!filter_ || !find_few(keys, rows, entries)) index_.find(keys, rows, entries);
  if (repeated_row_) {
    for (std::size_t row = 0; row < rows; ++row) matches[row] = *index_.own_words(entries[row]);
  } else {
    std::copy_n(entries, rows, matches);
  }
}

}  // namespace graphynx
