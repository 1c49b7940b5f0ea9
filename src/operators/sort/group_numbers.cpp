#include "operators/sort/group_numbers.hpp"

#include "columns/vector_access.hpp"
#include "operators/sort/sort_kernels.hpp"
#include "operators/sort/sort_keys.hpp"

namespace graphynx {
namespace {

constexpr std::size_t numbered_rows = KeyIndex::block_rows;

}  // namespace

// Some rows as a KeyIndex takes them: the words of texts, those of the other keys, and then a bit for each null.
class GroupNumbers::Block {
 public:
  Block(const Chunk& rows, std::size_t keys, bool has_nulls) : rows_(rows), has_nulls_(has_nulls) {
    for (std::size_t key = 0; key < keys; ++key) columns_.push_back(key);
    const auto is_text = [&](std::size_t key) { return rows.columns[key].dtype.is_variable(); };
    shape.texts = std::ranges::stable_partition(columns_, is_text).begin() - columns_.begin();
    shape.words = keys + (has_nulls ? (keys + 63) / 64 : 0);
    words_.extend(shape.words * numbered_rows);
    texts_.extend(shape.texts * numbered_rows);
    for (std::size_t i = 0; i < shape.words; ++i) block_.words.push_back(&words_[i * numbered_rows]);
    for (std::size_t i = 0; i < shape.texts; ++i) block_.texts.push_back(&texts_[i * numbered_rows]);
  }

  const KeyBlock& load(std::size_t first, std::size_t count) {
    u64* const null_bits = words_.data() + columns_.size() * numbered_rows;
    std::fill(null_bits, words_.data() + words_.size(), 0);
    for (std::size_t at = 0; at < columns_.size(); ++at) {
      const Vector& column = rows_.columns[columns_[at]];
      u64* const words = &words_[at * numbered_rows];
      load_keys(column, first, count, words);
      if (at < shape.texts) load_texts(column, first, count, &texts_[at * numbered_rows]);
      for (std::size_t i = 0; has_nulls_ && column.valid != nullptr && i < count; ++i) {
        words[i] &= u64{0} - column.valid[first + i];
        null_bits[at / 64 * numbered_rows + i] |= u64{column.valid[first + i] ^ 1U} << at % 64;
      }
    }
    return block_;
  }

  KeyShape shape;

 private:
  const Chunk& rows_;
  bool has_nulls_;
  std::vector<std::size_t> columns_;
  LargeVector<u64> words_;
  LargeVector<GxText> texts_;
  KeyBlock block_;
};

GroupNumbers::GroupNumbers(const Chunk& keys, u32* numbers)
    : key_count_(keys.columns.size()),
      has_nulls_(std::ranges::any_of(keys.columns, [](const Vector& key) { return key.valid != nullptr; })) {
  std::optional<Block> block;
  if (!plan_array(keys)) index_.emplace(block.emplace(keys, key_count_, has_nulls_).shape, 0);
  u8 wanted[numbered_rows];
  std::ranges::fill(wanted, 1);
  for (std::size_t first = 0; first < keys.rows; first += numbered_rows) {
    const std::size_t rows = std::min(numbered_rows, keys.rows - first);
    u32 found[numbered_rows];
    index_ ? index_->insert(block->load(first, rows), rows, wanted, found) : find_cells(keys, first, rows, found);
    u32* const array = index_ ? nullptr : array_.data();
    for (std::size_t i = 0, known = count(); i < rows; ++i) {
      // A new key has no number in the array, and the next number in the index.
      const u32 number = array != nullptr ? array[found[i]] : found[i];
      numbers[first + i] = number;
      if (number - 1 < known) [[likely]]
        continue;
      *first_rows_.extend_for_overwrite(1) = static_cast<u32>(first + i);
      numbers[first + i] = static_cast<u32>(++known);
      if (array != nullptr) array[found[i]] = static_cast<u32>(known);
    }
  }
}

bool GroupNumbers::plan_array(const Chunk& keys) {
  const u64 most_cells = std::min<u64>(8 * keys.rows + 256, 1 << 17);
  u64 cells = 1;
  for (const Vector& key : keys.columns) {
    if (key.dtype.is_variable() || key.dtype.is_float()) return false;
    u64 least = ~u64{0};
    u64 greatest = 0;
    for (std::size_t first = 0; first < keys.rows; first += numbered_rows) {
      u64 ranks[numbered_rows];
      std::size_t count = std::min(numbered_rows, keys.rows - first);
      load_ranks(key, first, count, ranks);
      if (key.valid != nullptr) {
        const std::size_t all = std::exchange(count, 0);
        for (std::size_t i = 0; i < all; count += key.valid[first + i++]) ranks[count] = ranks[i];
      }
      if (count == 0) continue;
      const WordSpread spread = spread_of({ranks, count});
      least = std::min(least, spread.least);
      greatest = std::max(greatest, spread.greatest);
      if (greatest - least >= most_cells) return false;
    }
    const u64 values = least <= greatest ? greatest - least + 1 : 0;
    digits_.push_back({least, static_cast<u32>(values), static_cast<u32>(cells)});
    cells *= values + 2;
    if (cells > most_cells) return false;
  }
  array_.extend(cells);
  return true;
}

void GroupNumbers::find_cells(const Chunk& rows, std::size_t first, std::size_t count, u32* cells) const {
  std::fill_n(cells, count, 0);
  for (std::size_t key = 0; key < key_count_; ++key) {
    const Vector& column = rows.columns[key];
    u64 ranks[numbered_rows];
    load_ranks(column, first, count, ranks);
    const Digit digit = digits_[key];
    add_digits({ranks, count}, column.valid != nullptr ? column.valid + first : nullptr, digit.least, digit.values,
               digit.stride, cells);
  }
}

void GroupNumbers::find(const Chunk& rows, u32* numbers) const {
  std::optional<Block> block;
  if (index_) block.emplace(rows, key_count_, has_nulls_);
  for (std::size_t first = 0; first < rows.rows; first += numbered_rows) {
    const std::size_t count = std::min(numbered_rows, rows.rows - first);
    u32 found[numbered_rows];
    if (!index_) {
      find_cells(rows, first, count, found);
      for (std::size_t i = 0; i < count; ++i) numbers[first + i] = in_register(array_[found[i]]);
      continue;
    }
    index_->find(block->load(first, count), count, found);
    for (const Vector& key : std::span(rows.columns).first(has_nulls_ ? 0 : key_count_)) {
      for (std::size_t i = 0; key.valid != nullptr && i < count; ++i) found[i] &= 0U - key.valid[first + i];
    }
    std::copy_n(found, count, numbers + first);
  }
}

}  // namespace graphynx
