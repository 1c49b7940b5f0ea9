#include "operators/sort/key_packer.hpp"

namespace graphynx {

KeyPacker::Packed KeyPacker::pack(RowSet rows, WordPlace from, unsigned room) {
  room_ = room;
  std::fill_n(packed_.data(), rows.count, 0);
  while (from.key < keys_.size() && put_key(rows, from)) from = {from.key + 1};
  return {{packed_.data(), rows.count}, room - room_, from};
}

bool KeyPacker::put_key(RowSet rows, WordPlace& at) {
  if (room_ == 0) return false;
  const SortKey& key = keys_[at.key];
  const Vector& column = rows_.columns[key.column];
  const std::span<u64> words(words_.data(), rows.count);
  if (const u8* const valid = column.valid) {
    std::size_t first_valid = 0;
    while (first_valid < rows.count && valid[rows[first_valid]] == 0) ++first_valid;
    if (first_valid == rows.count) return true;
    // A row that has a value stands in for each null, so that nulls are all equal and add no bits.
    u32* const stand_ins = stand_ins_.reserve(rows.count);
    const u32 stand_in = rows[first_valid];
    const u64 flip = key.nulls_first ? 0 : 1;
    for (std::size_t i = 0; i < rows.count; ++i) {
      const u32 row = rows[i];
      words[i] = valid[row] ^ flip;
      stand_ins[i] = stand_in + ((row - stand_in) & (0U - valid[row]));
    }
    put_number(words);
    rows = RowSet({stand_ins, rows.count});
  }
  if (!column.dtype.is_variable()) {
    load_sort_words(column, key, 0, rows, words.data());
    return put_number(words);
  }
  for (; room_ != 0; at = at.next(true)) {
    at.offset = end_of_common_prefix(column, rows, at.offset);
    const bool has_more = load_sort_words(column, key, at.offset, rows, words.data());
    if (!put_text(words)) return false;
    if (!has_more) return true;
  }
  return false;
}

bool KeyPacker::put_number(std::span<const u64> words) {
  const auto [least, greatest, differing] = spread_of(words);
  if (differing == 0) return true;
  const auto shift = static_cast<unsigned>(std::countr_zero(differing));
  BitField field{shift, static_cast<unsigned>(std::bit_width((greatest - least) >> shift))};
  return put_fields(words, least, {&field, 1});
}

bool KeyPacker::put_text(std::span<const u64> words) {
  const u64 differing = spread_of(words).differing;
  BitField fields[8];
  std::size_t count = 0;
  for (unsigned shift = 64; shift != 0;) {
    shift -= 8;
    const auto bits = static_cast<unsigned>(std::bit_width(differing >> shift & 0xFF));
    if (bits != 0) fields[count++] = {shift, bits};
  }
  return put_fields(words, 0, {fields, count});
}

// Each field keeps as many of its high bits as there is room for.
bool KeyPacker::put_fields(std::span<const u64> words, u64 least, std::span<BitField> fields) {
  bool is_whole = true;
  std::size_t count = 0;
  for (BitField& field : fields) {
    const unsigned kept = std::min(field.bits, room_);
    is_whole = is_whole && kept == field.bits;
    field = {field.shift + field.bits - kept, kept};
    room_ -= kept;
    count += kept != 0 ? 1 : 0;
  }
  append_fields(words, least, fields.first(count), packed_.data());
  return is_whole;
}

}  // namespace graphynx
