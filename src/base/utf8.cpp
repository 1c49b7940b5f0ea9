#include "base/utf8.hpp"

#include <utf8proc.h>

#include <algorithm>

#include "base/numbers.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "base/utf8.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace graphynx::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using Bytes = hn::CappedTag<u8, 64>;
constexpr std::size_t lanes = hn::MaxLanes(Bytes());
// Whether a byte is right depends on no more than this many before it.
constexpr std::size_t context = 3;

// The top bit of each byte that cannot follow those before it.
HWY_INLINE hn::Vec<Bytes> misplaced(const u8* at) {
  const Bytes d;
  const auto byte = hn::LoadU(d, at);
  const auto previous = hn::LoadU(d, at - 1);
  const auto is_at_least = [&](hn::Vec<Bytes> bytes, u8 least)
                               HWY_ATTR { return hn::SaturatedSub(bytes, hn::Set(d, least - 0x80)); };
  const auto must_continue = hn::Or3(is_at_least(previous, 0xC0), is_at_least(hn::LoadU(d, at - 2), 0xE0),
                                     is_at_least(hn::LoadU(d, at - 3), 0xF0));
  const auto continues = hn::AndNot(hn::Add(byte, byte), byte);

  // Overlong forms, surrogates and codes past U+10FFFF show in the byte after the lead. Each of these has a bit, which
  // all three nibbles must agree on.
  constexpr u8 c0 = 1;
  constexpr u8 e0 = 2;
  constexpr u8 ed = 4;
  constexpr u8 f0 = 8;
  constexpr u8 f4 = 16;
  constexpr u8 f5 = 32;
  constexpr u8 any = c0 | f5;
  alignas(16) static constexpr u8 lead_high[16] = {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, c0, 0, e0 | ed, f0 | f4 | f5};
  alignas(16) static constexpr u8 lead_low[16] = {c0 | e0 | f0, c0, 0,  0,  f4, f5,      f5, f5,
                                                  f5,           f5, f5, f5, f5, f5 | ed, f5, f5};
  alignas(16) static constexpr u8 next_high[16] = {
      0, 0, 0, 0, 0, 0, 0, 0, any | e0 | f0, any | e0 | f4, any | ed | f4, any | ed | f4, 0, 0, 0, 0};
  const auto look_up = [&](const u8* table, hn::Vec<Bytes> nibbles)
                           HWY_ATTR { return hn::TableLookupBytes(hn::LoadDup128(d, table), nibbles); };
  const auto forbidden = hn::And(
      hn::And(look_up(lead_high, hn::ShiftRight<4>(previous)), look_up(lead_low, hn::And(previous, hn::Set(d, 15)))),
      look_up(next_high, hn::ShiftRight<4>(byte)));
  return hn::Or(hn::Xor(must_continue, continues), hn::Add(forbidden, hn::Set(d, 0x7F)));
}

// These are often the first readers of a column.
HWY_INLINE void fetch_ahead(const u8* at) { __builtin_prefetch(at + 4096, 0, 2); }

bool is_ascii(const u8* text, std::size_t size) {
  const Bytes d;
  constexpr std::size_t step = 512;
  std::size_t at = 0;
  for (; at + step <= size; at += step) {
    auto bits = hn::Zero(d);
    for (std::size_t i = 0; i < step; i += 64) fetch_ahead(text + at + i);
    for (std::size_t i = 0; i < step; i += lanes) bits = hn::Or(bits, hn::LoadU(d, text + at + i));
    if (!hn::AllFalse(d, hn::Gt(bits, hn::Set(d, 0x7F)))) return false;
  }
  u8 bits = 0;
  for (; at < size; ++at) bits |= text[at];
  return bits < 0x80;
}

bool is_utf8(const u8* text, std::size_t size) {
  // The ends are checked in a copy with zeros around it, which also catches a character that is cut off.
  const auto misplaced_near_end = [&](std::size_t at) HWY_ATTR {
    u8 copy[context + lanes]{};
    const std::size_t before = std::min(at, context);
    std::copy_n(text + at - before, before + std::min(size - at, lanes), copy + context - before);
    return misplaced(copy + context);
  };
  auto errors = misplaced_near_end(0);
  std::size_t at = lanes;
  for (; at + lanes <= size; at += lanes) {
    fetch_ahead(text + at);
    errors = hn::Or(errors, misplaced(text + at));
  }
  if (at <= size) errors = hn::Or(errors, misplaced_near_end(at));
  return hn::AllFalse(Bytes(), hn::Gt(errors, hn::Set(Bytes(), 0x7F)));
}

}  // namespace
}  // namespace graphynx::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace graphynx {
namespace {
HWY_EXPORT(is_ascii);
HWY_EXPORT(is_utf8);
}  // namespace

bool is_ascii(std::string_view text) {
  return HWY_DYNAMIC_DISPATCH(is_ascii)(reinterpret_cast<const u8*>(text.data()), text.size());
}

bool is_utf8(std::string_view text) {
  return HWY_DYNAMIC_DISPATCH(is_utf8)(reinterpret_cast<const u8*>(text.data()), text.size());
}

std::string escape_byte(char byte) {
  constexpr std::string_view digits = "0123456789abcdef";
  const auto value = static_cast<unsigned char>(byte);
  return {'\\', 'x', digits[value / 16], digits[value % 16]};
}

std::string repair_utf8(std::string_view text) {
  if (is_utf8(text)) return std::string(text);
  std::string repaired;
  while (!text.empty()) {
    utf8proc_int32_t code = 0;
    const utf8proc_ssize_t size =
        utf8proc_iterate(reinterpret_cast<const u8*>(text.data()), static_cast<utf8proc_ssize_t>(text.size()), &code);
    repaired += size > 0 ? std::string(text.substr(0, size)) : escape_byte(text[0]);
    text.remove_prefix(std::max<utf8proc_ssize_t>(size, 1));
  }
  return repaired;
}

}  // namespace graphynx
#endif
