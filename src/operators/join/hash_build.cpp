#include "operators/join/hash_build.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <numeric>
#include <ranges>

#include "base/threads.hpp"
#include "columns/vector_access.hpp"

// Each thread writes the entries of a block of rows where they belong, and then claims slots for them by compare and
// swap. An entry is complete before its slot is, so a thread that finds a slot taken can compare the keys.
namespace graphynx {
namespace {

class HashBuilder {
 public:
  HashBuilder(const BuildSide& side, const KeyLayout& layout, std::size_t spare_bytes)
      : side_(side),
        layout_(layout),
        stride_(layout.shape.words + layout.shape.texts + 1),
        text_starts_(text_starts(side, 0, layout.order.size())),
        found_(side.rows()) {
    const std::size_t slots = KeyIndex::slots_for(side.rows());
    shift_ = 64 - std::countr_zero(slots);
    slots_.extend_for_overwrite(slots);
    for_each_range(slots, 1 << 18, side.threads(),
                   [&](std::size_t first, std::size_t count) { std::fill_n(&slots_[first], count, 0); });
    std::fill_n(entries_.extend_for_overwrite((side.rows() + 1) * stride_), stride_, 0);
    bytes_.extend_for_overwrite(text_starts_.back() + spare_bytes);
  }

  HashedKeys run() && {
    side_.for_each([&](std::size_t morsel, const Chunk& rows) {
      KeyLoader loader(layout_);
      u64 text_end = text_starts_[morsel];
      for (std::size_t first = 0; first < rows.rows; first += KeyIndex::block_rows) {
        const std::size_t count = std::min(KeyIndex::block_rows, rows.rows - first);
        loader.load(rows, first, count);
        add_block(loader, side_.morsels()[morsel].first_row + first, count, text_end);
      }
    });
    return {
        {layout_.shape, 1, std::move(slots_), std::move(entries_), std::move(bytes_)}, std::move(found_), has_repeats_};
  }

 private:
  void add_block(const KeyLoader& loader, std::size_t first_row, std::size_t count, u64& text_end) {
    const auto [words, texts] = layout_.shape;
    u64* const entries = &entries_[(first_row + 1) * stride_];
    u64 hashes[KeyIndex::block_rows]{};
    for (u32 i = 0; i < words; ++i) {
      const u64* const keys = loader.keys().words[i];
      for (std::size_t row = 0; row < count; ++row)
        hashes[row] = gx_hash(hashes[row], entries[row * stride_ + i] = in_register(keys[row]));
    }
    for (std::size_t row = 0; row < count; ++row) {
      u64* const entry = entries + row * stride_;
      for (u32 i = 0; i < texts; ++i) {
        const GxText text = loader.keys().texts[i][row];
        entry[words + i] = gx_key_is_hashed(entry[i]) ? gx_text_ref(text_end, text.n) : 0;
        if (entry[words + i] != 0) std::memcpy(&bytes_[std::exchange(text_end, text_end + text.n)], text.p, text.n);
      }
      entry[words + texts] = 0;
    }
    constexpr std::size_t ahead = 16;
    bool has_repeats = false;
    for (std::size_t row = 0; row < count; ++row) {
      __builtin_prefetch(&slots_[hashes[std::min(row + ahead, count - 1)] >> shift_], 1);
      if (const u32 soon =
              slot_at(hashes[std::min(row + ahead / 2, count - 1)] >> shift_).load(std::memory_order_relaxed))
        __builtin_prefetch(&entries_[std::size_t{soon} * stride_]);
      const auto own = static_cast<u32>(first_row + row + 1);
      const bool can_match = loader.can_match() == nullptr || loader.can_match()[row] != 0;
      found_[first_row + row] = can_match ? claim(hashes[row], own) : 0;
      has_repeats = has_repeats || (can_match && found_[first_row + row] != own);
    }
    if (has_repeats && !has_repeats_) has_repeats_ = true;
  }

  std::atomic_ref<u32> slot_at(std::size_t slot) { return std::atomic_ref(slots_[slot]); }

  // Returns the entry that has the key's slot.
  u32 claim(u64 hash, u32 own) {
    for (std::size_t slot = hash >> shift_;; slot = (slot + 1) & (slots_.size() - 1)) {
      u32 other = slot_at(slot).load(std::memory_order_acquire);
      if (other == 0 && side_.threads() == 1) return slots_[slot] = own;
      if (other == 0 && slot_at(slot).compare_exchange_strong(other, own, std::memory_order_acq_rel)) return own;
      if (have_one_key(&entries_[std::size_t{own} * stride_], &entries_[std::size_t{other} * stride_])) return other;
    }
  }

  bool have_one_key(const u64* a, const u64* b) const {
    const auto [words, texts] = layout_.shape;
    u64 difference = 0;
    for (u32 i = 0; i < words; ++i) difference |= a[i] ^ b[i];
    for (u32 i = 0; difference == 0 && i < texts; ++i)
      difference =
          gx_text_equal(gx_text_at(bytes_.data(), a[words + i]), gx_text_at(bytes_.data(), b[words + i])) ? 0 : 1;
    return difference == 0;
  }

  const BuildSide& side_;
  const KeyLayout& layout_;
  std::size_t stride_;
  std::vector<u64> text_starts_;
  int shift_;
  LargeVector<u32> slots_;
  LargeVector<u64> entries_;
  LargeVector<u8> bytes_;
  Buffer<u32> found_;
  std::atomic<bool> has_repeats_ = false;
};

}  // namespace

std::vector<u64> text_starts(const BuildSide& side, std::size_t first_column, std::size_t end_column) {
  std::vector<u64> starts(side.morsels().size() + 1);
  const auto texts_of = [&](const Chunk& rows) {
    return std::span(rows.columns).subspan(first_column, end_column - first_column) |
           std::views::filter([](const Vector& column) { return column.dtype.is_variable(); });
  };
  if (texts_of(side.store().shape()).empty()) return starts;
  side.for_each([&](std::size_t morsel, const Chunk& rows) {
    for (const Vector& column : texts_of(rows)) starts[morsel + 1] += text_bytes_in(column, 0, rows.rows);
  });
  std::inclusive_scan(starts.begin(), starts.end(), starts.begin());
  return starts;
}

HashedKeys hash_keys_of(const BuildSide& side, const KeyLayout& layout, std::size_t spare_bytes) {
  return HashBuilder(side, layout, spare_bytes).run();
}

}  // namespace graphynx
