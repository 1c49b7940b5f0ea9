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
  for (u32 shift = 0; shift < block_bytes; shift += 8) {
    const auto byte = static_cast<u8>(bits >> shift);
    for (std::size_t i = 0; i < 8; i += hn::Lanes(words)) {
      const auto places = hn::PromoteTo(words, hn::LoadU(narrow, &places_in_byte[byte][i]));
      hn::StoreU(hn::Add(places, hn::Set(words, base + shift)), words, out + i);
    }
    out += std::popcount(byte);
  }
#endif
}

void find_fields(std::string_view bytes, const CsvDialect& dialect, u32* HWY_RESTRICT starts,
                 u32* HWY_RESTRICT row_starts) {
  const char delimiter = dialect.delimiter;
  const char newline = dialect.newline;
  const char quote = dialect.quote;
  *starts++ = 0;
  *row_starts++ = 0;
  u32 fields = 0;
  Bits carry = 0;
  for (std::size_t at = 0; at < bytes.size(); at += block_bytes) {
    const char* block = bytes.data() + at;
    Bits outside = first_bits(bytes.size() - at);
    if (const Bits quotes = bits_of(block, quote); (quotes | carry) != 0) {
      const Bits quoted = quoted_bits(quotes, carry);
      carry = carry_of(quoted);
      outside &= ~quoted;
    }
    Bits ends = bits_of(block, newline) & outside;
    const Bits separators = (bits_of(block, delimiter) & outside) | ends;
    write_places(separators, static_cast<u32>(at) + 1, starts + fields);
    // Whether a block has a row end is hard to predict, so the first is written in any case.
    do {
      *row_starts = fields + std::popcount(separators & (ends ^ (ends - 1)));
      row_starts += ends != 0 ? 1 : 0;
      ends &= ends - 1;
    } while (ends != 0);
    fields += std::popcount(separators);
  }
}

}  // namespace
}  // namespace graphynx::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace graphynx::cpu {
namespace {
HWY_EXPORT(find_fields);
}  // namespace

void find_fields(std::string_view bytes, const CsvDialect& dialect, u32* starts, u32* row_starts) {
  HWY_DYNAMIC_DISPATCH(find_fields)(bytes, dialect, starts, row_starts);
}

}  // namespace graphynx::cpu
#endif
