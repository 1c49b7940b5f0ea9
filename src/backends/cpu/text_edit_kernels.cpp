#include "backends/cpu/special_kernels.hpp"
#include "expr/text_writer.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/text_edit_kernels.cpp"
#include <hwy/foreach_target.h>

#include "backends/cpu/text_search-inl.hpp"

// The kernels that make text from text.
HWY_BEFORE_NAMESPACE();
namespace graphynx::cpu::HWY_NAMESPACE {
namespace {

using Bytes = hn::Vec<BlockTag>;

// Sets each result to what `edit` makes of its row's text.
HWY_INLINE void edit_texts(const Operands& operands, std::size_t rows, const auto& edit) {
  const auto* texts = argument<GxText>(operands, 0);
  auto* HWY_RESTRICT results = static_cast<GxText*>(operands.result);
  for (std::size_t row = 0; row < rows; ++row) results[row] = edit(texts[row], row);
}

// Appends the text with `change` applied to each vector of its bytes, and returns where the copy starts.
HWY_INLINE u8* append_changed(TextWriter& writer, GxText text, const auto& change) {
  const BlockTag d;
  u8* const copy = writer.room(text.n);
  for (std::size_t at = 0; at < text.n; at += hn::Lanes(d)) hn::StoreU(change(hn::LoadU(d, text.p + at)), d, copy + at);
  writer.advance(text.n);
  return copy;
}

// Changes the case of the characters beyond ASCII in a copy of the text. Returns false if one would change its size.
HWY_INLINE bool change_wide_characters(GxText text, u8* copy, bool upper) {
  const auto leads = [](Bytes bytes) HWY_ATTR { return hn::Ge(bytes, hn::Set(BlockTag(), 0xC0)); };
  for (std::size_t block = 0; block < text.n; block += block_bytes) {
    for (Bits bits = bits_where(chars_of(text) + block, leads) & first_bits(text.n - block); bits != 0;
         bits &= bits - 1) {
      const auto start = static_cast<u32>(block + std::countr_zero(bits));
      u32 end = start;
      const u32 code = gx_change_code_case(nullptr, gx_next_code(text, &end), upper);
      if (gx_code_size(code) != end - start) return false;
      gx_put_code(copy + start, code);
    }
  }
  return true;
}

template <bool upper>
void change_case(const Operands& operands, std::size_t rows, Arena& arena) {
  const auto change_ascii = [](Bytes bytes) HWY_ATTR {
    const BlockTag d;
    const auto is_letter = hn::Lt(hn::Sub(bytes, hn::Set(d, upper ? 'a' : 'A')), hn::Set(d, 26));
    return hn::Xor(bytes, hn::IfThenElseZero(is_letter, hn::Set(d, 0x20)));
  };
  TextWriter writer(arena);
  edit_texts(operands, rows, [&](GxText text, std::size_t /*row*/) HWY_ATTR {
    if (change_wide_characters(text, append_changed(writer, text, change_ascii), upper)) return writer.finish();
    writer.discard();
    return gx_change_case(&arena, text, upper);
  });
}

template <bool left, bool right>
void trim_texts(const Operands& operands, std::size_t rows, Arena& /*arena*/) {
  edit_texts(operands, rows, [](GxText text, std::size_t /*row*/) HWY_ATTR {
    while (left && text.n != 0 && text.p[0] == ' ') text = gx_text(text.p + 1, text.n - 1);
    while (right && text.n != 0 && text.p[text.n - 1] == ' ') --text.n;
    return gx_trim(text, left, right);
  });
}

void concatenate_texts(const Operands& operands, std::size_t rows, Arena& arena) {
  const auto* seconds = argument<GxText>(operands, 1);
  TextWriter writer(arena);
  edit_texts(operands, rows, [&](GxText first, std::size_t row) HWY_ATTR {
    if (first.n + seconds[row].n > GX_MAX_TEXT_SIZE) return gx_text(first.p, 0);
    writer.room(first.n + seconds[row].n);
    writer.append(first);
    writer.append(seconds[row]);
    return writer.finish();
  });
}

// The bytes of a text's first characters.
HWY_INLINE u32 size_of_characters(GxText text, u64 count) {
  if (count >= text.n) return text.n;
  if (count < block_bytes && (continuing_bits(chars_of(text)) & first_bits(count + 1)) == 0) return count;
  for (std::size_t at = 0; at < text.n; at += block_bytes) {
    Bits starts = ~continuing_bits(chars_of(text) + at) & first_bits(text.n - at);
    if (const u64 here = std::popcount(starts); count >= here) {
      count -= here;
      continue;
    }
    for (; count != 0; --count) starts &= starts - 1;
    return at + std::countr_zero(starts);
  }
  return text.n;
}

void take_substrings(const Operands& operands, std::size_t rows, Arena& /*arena*/) {
  const auto* starts = argument<i64>(operands, 1);
  const auto* counts = argument<i64>(operands, 2);
  edit_texts(operands, rows, [&](GxText text, std::size_t row) HWY_ATTR {
    if (starts[row] < 1 || counts[row] < 0) return gx_substring(text, starts[row], counts[row]);
    const u32 skipped = size_of_characters(text, starts[row] - 1);
    const GxText rest = gx_text(text.p + skipped, text.n - skipped);
    return gx_text(rest.p, size_of_characters(rest, counts[row]));
  });
}

void take_parts(const Operands& operands, std::size_t rows, Arena& /*arena*/) {
  const auto* separators = argument<GxText>(operands, 1);
  const auto* places = argument<i64>(operands, 2);
  edit_texts(operands, rows, [&](GxText text, std::size_t row) HWY_ATTR {
    const GxText separator = separators[row];
    if (separator.n == 0) return gx_split_part(text, separator, places[row]);
    const Needle needle(separator);
    i64 left = places[row];
    if (left < 0) {
      needle.for_each_place(text, [&](u32 /*place*/) HWY_ATTR { return ++left, true; });
      left += 2;
    }
    u32 start = 0;
    u32 end = text.n;
    needle.for_each_place(text, [&](u32 place) HWY_ATTR {
      if (left <= 1) return end = place, false;
      start = place + separator.n;
      return --left, true;
    });
    return left == 1 ? gx_text(text.p + start, end - start) : gx_text(text.p, 0);
  });
}

// A list has its count, then where each element ends, then the elements.
void split_texts(const Operands& operands, std::size_t rows, Arena& arena) {
  const auto* separators = argument<GxText>(operands, 1);
  TextWriter writer(arena);
  edit_texts(operands, rows, [&](GxText text, std::size_t row) HWY_ATTR {
    const GxText separator = separators[row];
    if (separator.n == 0 || text.n > GX_MAX_TEXT_SIZE / 8) return gx_split(&arena, text, separator);
    const Needle needle(separator);
    u32 count = 1;
    needle.for_each_place(text, [&](u32 /*place*/) HWY_ATTR { return ++count, true; });
    const std::size_t head = sizeof(u32) * (count + 1);
    u8* slot = writer.room(head + text.n);
    std::memcpy(slot, &count, sizeof count);
    writer.advance(head);
    u32 start = 0;
    const auto add_part = [&](u32 end) HWY_ATTR {
      writer.append(text.p + start, end - start);
      const auto size = static_cast<u32>(writer.size());
      std::memcpy(slot += sizeof size, &size, sizeof size);
      return start = end + separator.n, true;
    };
    needle.for_each_place(text, add_part);
    add_part(text.n);
    return writer.finish();
  });
}

// Padding is mostly of one byte.
void make_fillings(const Operands& operands, std::size_t rows, Arena& arena) {
  const auto* counts = argument<i64>(operands, 1);
  TextWriter writer(arena);
  edit_texts(operands, rows, [&](GxText pattern, std::size_t row) HWY_ATTR {
    const auto count = static_cast<u64>(counts[row]);
    if (pattern.n != 1 || count > TextWriter::slack) return gx_filling(&arena, pattern, counts[row]);
    std::memset(writer.room(count), pattern.p[0], TextWriter::slack);
    writer.advance(count);
    return writer.finish();
  });
}

void replace_parts(const Operands& operands, std::size_t rows, Arena& arena) {
  const auto* olds = argument<GxText>(operands, 1);
  const auto* news = argument<GxText>(operands, 2);
  TextWriter writer(arena);
  edit_texts(operands, rows, [&](GxText text, std::size_t row) HWY_ATTR {
    const GxText from = olds[row];
    const GxText to = news[row];
    const bool may_be_too_long = u64{text.n} * (to.n + 1) > GX_MAX_TEXT_SIZE;
    if (from.n == 0 || may_be_too_long) return gx_replace(&arena, text, from, to);
    if (from.n == 1 && to.n == 1) {
      append_changed(writer, text, [&](Bytes bytes) HWY_ATTR {
        const BlockTag d;
        return hn::IfThenElse(hn::Eq(bytes, hn::Set(d, from.p[0])), hn::Set(d, to.p[0]), bytes);
      });
      return writer.finish();
    }
    u32 copied = 0;
    Needle(from).for_each_place(text, [&](u32 place) HWY_ATTR {
      writer.append(text.p + copied, place - copied);
      writer.append(to);
      return copied = place + from.n, true;
    });
    if (copied == 0) return text;
    writer.append(text.p + copied, text.n - copied);
    return writer.finish();
  });
}

PrimitiveKernel find_text_edit_kernel(const Primitive& primitive) {
  switch (primitive.op) {
    case Op::upper: return change_case<true>;
    case Op::lower: return change_case<false>;
    case Op::trim: return trim_texts<true, true>;
    case Op::trim_left: return trim_texts<true, false>;
    case Op::trim_right: return trim_texts<false, true>;
    case Op::concat: return concatenate_texts;
    case Op::substring: return take_substrings;
    case Op::split_part: return take_parts;
    case Op::split: return split_texts;
    case Op::filling: return make_fillings;
    case Op::replace: return replace_parts;
    default: return nullptr;
  }
}

}  // namespace
}  // namespace graphynx::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace graphynx::cpu {
namespace {
HWY_EXPORT(find_text_edit_kernel);
}

PrimitiveKernel text_edit_kernel(const Primitive& primitive) {
  return HWY_DYNAMIC_DISPATCH(find_text_edit_kernel)(primitive);
}

}  // namespace graphynx::cpu
#endif
