#include "backends/webgpu/packed_batch.hpp"

#include <algorithm>

#include "columns/tables.hpp"

namespace graphynx::webgpu {
namespace {

// Calls `visit` with the place of each array's offset, and its bytes.
template <class Visit>
void for_each_array(const Generated& kernel, const Slice& slice, const Visit& visit) {
  for (std::size_t i = 0; i < slice.table.columns.size(); ++i) {
    const Column& column = slice.table.columns[i];
    if (kernel.reads_valid[i])
      visit(valid_offset(i), std::as_bytes(std::span(column.valid).subspan(slice.first, slice.rows)));
    if (!kernel.reads_values[i]) continue;
    const std::span<const std::byte> data = std::as_bytes(std::span(column.data));
    if (column.dtype.is_variable()) {
      const std::span<const u64> offsets = std::span(column.offsets).subspan(slice.first, slice.rows + 1);
      visit(values_offset(i), std::as_bytes(offsets));
      visit(text_offset(i), data.subspan(offsets.front(), offsets.back() - offsets.front()));
    } else {
      visit(values_offset(i), data.subspan(slice.first * row_bytes(column), slice.rows * row_bytes(column)));
    }
  }
}

std::size_t header_words(const Slice& slice) { return valid_offset(slice.table.columns.size()); }

}  // namespace

std::size_t packed_bytes(const Generated& kernel, const Slice& slice) {
  std::size_t bytes = header_words(slice) * sizeof(u32);
  for_each_array(kernel, slice,
                 [&](std::size_t, std::span<const std::byte> array) { bytes += round_up(array.size(), sizeof(u32)); });
  return bytes;
}

void pack_batch(const Generated& kernel, const Slice& slice, std::vector<u32>& words) {
  words.resize(packed_bytes(kernel, slice) / sizeof(u32));
  words[0] = static_cast<u32>(slice.rows);
  std::size_t at = header_words(slice) * sizeof(u32);
  for_each_array(kernel, slice, [&](std::size_t place, std::span<const std::byte> array) {
    words[place] = static_cast<u32>(at);
    std::ranges::copy(array, reinterpret_cast<std::byte*>(words.data()) + at);
    at += round_up(array.size(), sizeof(u32));
  });
}

}  // namespace graphynx::webgpu
