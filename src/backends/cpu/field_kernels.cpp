#include <array>
#include <bit>

#include "backends/cpu/csv_kernels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/field_kernels.cpp"
#include <hwy/foreach_target.h>

#include "formats/csv/bitmasks-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace graphynx::cpu::HWY_NAMESPACE {
namespace {

using namespace graphynx::HWY_NAMESPACE;

// Writes `base` plus the place of each set bit, and may write a few entries too many.
HWY_INLINE void write_places(Bits bits, u32 base, u32* out) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3_DL
  const hn::Full512<u8> bytes;
  const hn::Full512<u32> words;
  const hn::Rebind<u8, decltype(words)> quarter;
  const auto places = hn::Compress(hn::Iota(bytes, 0), hn::Mask512<u8>{bits});
  const auto offset = hn::Set(words, base);
  hn::StoreU(hn::Add(hn::PromoteTo(words, hn::ExtractBlock<0>(places)), offset), words, out);
  hn::StoreU(hn::Add(hn::PromoteTo(words, hn::ExtractBlock<1>(places)), offset), words, out + hn::Lanes(quarter));
  if (std::popcount(bits) <= 32) return;
  hn::StoreU(hn::Add(hn::PromoteTo(words, hn::ExtractBlock<2>(places)), offset), words, out + 2 * hn::Lanes(quarter));
  hn::StoreU(hn::Add(hn::PromoteTo(words, hn::ExtractBlock<3>(places)), offset), words, out + 3 * hn::Lanes(quarter));
#else
  static constexpr auto places_in_byte = [] {
    std::array<std::array<u8, 8>, 256> table{};
    for (unsigned byte = 0; byte < 256; ++byte) {
      for (unsigned rest = byte, count = 0; rest != 0; rest &= rest - 1) table[byte][count++] = std::countr_zero(rest);
    }
    return table;
  }();
  const hn::CappedTag<u32, 8> words;
  const hn::Rebind<u8, decltype(words)> narrow;
  auto offset = hn::Set(words, base);
#pragma GCC unroll 8
  for (u32 shift = 0; shift < block_bytes; shift += 8, offset = hn::Add(offset, hn::Set(words, 8))) {
    const auto byte = static_cast<u8>(bits >> shift);
    for (std::size_t i = 0; i < 8; i += hn::Lanes(words)) {
      const auto places = hn::PromoteTo(words, hn::LoadU(narrow, &places_in_byte[byte][i]));
      hn::StoreU(hn::Add(places, offset), words, out + i);
    }
    out += std::popcount(byte);
  }
#endif
}

bool find_fields(const char* bytes, u32 offset, std::size_t rows, const CsvDialect& dialect, u32* HWY_RESTRICT starts,
                 u32* HWY_RESTRICT row_starts) {
  const char delimiter = dialect.delimiter;
  const char newline = dialect.newline;
  const char quote = dialect.quote;
  *starts++ = offset;
  *row_starts++ = 0;
  const u32* const enough = row_starts + rows;
  u32 fields = 0;
  Bits carry = 0;
  bool has_quotes = false;
  for (u32 at = offset; row_starts < enough; at += block_bytes) {
    const char* block = bytes + at;
    Bits ends = bits_of(block, newline);
    Bits separators = bits_of(block, delimiter) | ends;
    if (const Bits quotes = bits_of(block, quote); (quotes | carry) != 0) {
      const Bits quoted = quoted_bits(quotes, carry);
      carry = carry_of(quoted);
      has_quotes = true;
      ends &= ~quoted;
      separators &= ~quoted;
      if (separators == 0) continue;
    }
    write_places(separators, at + 1, starts + fields);
    // Whether a block has a row end is hard to predict, so the first is written in any case.
    do {
      *row_starts = fields + std::popcount(separators & (ends ^ (ends - 1)));
      row_starts += ends != 0 ? 1 : 0;
      ends &= ends - 1;
    } while (ends != 0);
    fields += std::popcount(separators);
  }
  return has_quotes;
}

void transpose_starts(const u32* starts, const u32* first_fields, std::size_t rows, ColumnStarts& to) {
  const hn::Full128<u32> d;
  const hn::Full128<u64> pairs;
  for (std::size_t row = 0; row < rows; row += 4) {
    const auto load = [&](std::size_t i) HWY_ATTR { return hn::LoadU(d, starts + first_fields[row + i]); };
    const auto store = [&](std::size_t column, auto upper_rows, auto lower_rows) HWY_ATTR {
      const auto a = hn::BitCast(pairs, upper_rows);
      const auto b = hn::BitCast(pairs, lower_rows);
      hn::Store(hn::BitCast(d, hn::InterleaveLower(pairs, a, b)), d, &to.starts[column][row]);
      hn::Store(hn::BitCast(d, hn::InterleaveUpper(pairs, a, b)), d, &to.starts[column + 1][row]);
    };
    const hn::Vec<decltype(d)> loaded[] = {load(0), load(1), load(2), load(3)};
    store(0, hn::InterleaveLower(d, loaded[0], loaded[1]), hn::InterleaveLower(d, loaded[2], loaded[3]));
    store(2, hn::InterleaveUpper(d, loaded[0], loaded[1]), hn::InterleaveUpper(d, loaded[2], loaded[3]));
  }
}

u32 measure_cells(const u32* starts, const u32* next_starts, std::size_t rows, u32* sizes) {
  const hn::CappedTag<u32, run_step> d;
  auto largest = hn::Zero(d);
  for (std::size_t row = 0; row < rows; row += hn::Lanes(d)) {
    const auto size = hn::Sub(hn::Sub(hn::LoadU(d, next_starts + row), hn::LoadU(d, starts + row)), hn::Set(d, 1));
    largest = hn::Max(largest, size);
    hn::StoreU(size, d, sizes + row);
  }
  return hn::ReduceMax(d, largest);
}

void parse_texts(const Cells& cells, InputArrays to) {
  const hn::CappedTag<u64, run_step> d;
  const hn::Rebind<u32, decltype(d)> narrow;
  const Cells local = cells;
  const auto base = hn::Set(d, reinterpret_cast<std::uintptr_t>(local.bytes));
  for (std::size_t row = 0; row < local.rows; row += hn::Lanes(d)) {
    hn::StoreInterleaved2(hn::Add(base, hn::PromoteTo(d, hn::LoadU(narrow, local.starts + row))),
                          hn::PromoteTo(d, hn::LoadU(narrow, local.sizes + row)), d,
                          static_cast<u64*>(to.values) + 2 * row);
  }
  for (std::size_t row = 0; row < local.rows; ++row) to.valid[row] = local.sizes[row] != 0;
}

// Copies a block without the bytes that are `dropped`, and may write a block too much.
HWY_INLINE void copy_block_without(const char* from, Bits dropped, char* to) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3_DL
  const hn::Full512<u8> d;
  const auto kept = hn::Compress(hn::LoadU(d, reinterpret_cast<const u8*>(from)), hn::Mask512<u8>{~dropped});
  hn::StoreU(kept, d, reinterpret_cast<u8*>(to));
#else
  std::memcpy(to, from, block_bytes);
  for (; dropped != 0; dropped &= dropped - 1)
    std::memcpy(to-- + std::countr_zero(dropped), from + std::countr_zero(dropped) + 1, block_bytes);
#endif
}

HWY_INLINE GxText undouble_quotes(std::string_view text, char quote, Arena& arena) {
  char* const copy = arena.allocate(text.size() + 2 * block_bytes);
  std::size_t dropped = 0;
  Bits carry = 0;
  for (std::size_t at = 0; at < text.size(); at += block_bytes) {
    const Bits quotes = bits_of(text.data() + at, quote) & first_bits(text.size() - at);
    const Bits quoted = quoted_bits(quotes, carry);
    carry = carry_of(quoted);
    copy_block_without(text.data() + at, quotes & quoted, copy + at - dropped);
    dropped += std::popcount(quotes & quoted);
  }
  return as_text({copy, text.size() - dropped});
}

void unquote_texts(GxText* texts, std::size_t rows, char quote, Arena& arena) {
  for (GxText& text : std::span(texts, rows)) {
    if (text.p[0] != static_cast<u8>(quote)) continue;
    const std::string_view content = as_view(text).substr(1, text.n - 2);
    const bool is_plain =
        content.size() <= block_bytes && (bits_of(&as_view(text)[1], quote) & first_bits(content.size())) == 0;
    text = is_plain ? as_text(content) : undouble_quotes(content, quote, arena);
  }
}

}  // namespace
}  // namespace graphynx::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace graphynx::cpu {
namespace {
HWY_EXPORT(find_fields);
HWY_EXPORT(transpose_starts);
HWY_EXPORT(measure_cells);
HWY_EXPORT(parse_texts);
HWY_EXPORT(unquote_texts);
}  // namespace

bool find_fields(const char* bytes, u32 offset, std::size_t rows, const CsvDialect& dialect, u32* starts,
                 u32* row_starts) {
  return HWY_DYNAMIC_DISPATCH(find_fields)(bytes, offset, rows, dialect, starts, row_starts);
}

void transpose_starts(const u32* starts, const u32* first_fields, std::size_t rows, ColumnStarts& to) {
  HWY_DYNAMIC_DISPATCH(transpose_starts)(starts, first_fields, rows, to);
}

u32 measure_cells(const u32* starts, const u32* next_starts, std::size_t rows, u32* sizes) {
  return HWY_DYNAMIC_DISPATCH(measure_cells)(starts, next_starts, rows, sizes);
}

void parse_texts(const Cells& cells, InputArrays to) { HWY_DYNAMIC_DISPATCH(parse_texts)(cells, to); }

void unquote_texts(GxText* texts, std::size_t rows, char quote, Arena& arena) {
  HWY_DYNAMIC_DISPATCH(unquote_texts)(texts, rows, quote, arena);
}

}  // namespace graphynx::cpu
#endif
