#include "backends/cpu/special_kernels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/text_test_kernels.cpp"
#include <hwy/foreach_target.h>

#include "backends/cpu/text_search-inl.hpp"

// The kernels that compare and search text.
HWY_BEFORE_NAMESPACE();
namespace graphynx::cpu::HWY_NAMESPACE {
namespace {

template <bool (&test)(GxText, GxText)>
void test_pairs(const Operands& operands, std::size_t rows, Arena& /*arena*/) {
  const auto* a = argument<GxText>(operands, 0);
  const auto* b = argument<GxText>(operands, 1);
  auto* HWY_RESTRICT results = static_cast<u8*>(operands.result);
  for (std::size_t row = 0; row < rows; ++row) results[row] = test(a[row], b[row]);
}

// Words compare as their bytes do once the first byte is the highest.
HWY_INLINE bool is_less(GxText a, GxText b) {
  for (;; a = gx_text(a.p + 8, a.n - 8), b = gx_text(b.p + 8, b.n - 8)) {
    const u64 left = __builtin_bswap64(head_of(a));
    const u64 right = __builtin_bswap64(head_of(b));
    if (left != right || std::min(a.n, b.n) <= 8) return (u128{left} << 64 | a.n) < (u128{right} << 64 | b.n);
  }
}

HWY_INLINE bool is_at_most(GxText a, GxText b) { return !is_less(b, a); }

HWY_INLINE u32 place_of(GxText text, GxText part) { return part.n == 0 ? 0 : Needle(part).first_place(text); }

HWY_INLINE bool contains(GxText text, GxText part) { return place_of(text, part) != GX_NOWHERE; }

void search_texts(const Operands& operands, std::size_t rows, Arena& arena) {
  if (!is_constant(operands, 1)) return test_pairs<contains>(operands, rows, arena);
  const auto* texts = argument<GxText>(operands, 0);
  const GxText part = *argument<GxText>(operands, 1);
  auto* HWY_RESTRICT are_found = static_cast<u8*>(operands.result);
  std::fill_n(are_found, rows, 0);
  for (const u16 row : LikelyRows(texts, rows, part)) are_found[row] = contains(texts[row], part);
}

void find_positions(const Operands& operands, std::size_t rows, Arena& /*arena*/) {
  const auto* texts = argument<GxText>(operands, 0);
  const auto* parts = argument<GxText>(operands, 1);
  auto* HWY_RESTRICT positions = static_cast<i64*>(operands.result);
  for (std::size_t row = 0; row < rows; ++row) {
    const u32 place = place_of(texts[row], parts[row]);
    positions[row] = place == GX_NOWHERE ? 0 : 1 + characters_in(gx_text(texts[row].p, place));
  }
}

// The literal pieces of a `like` pattern, between its wildcards.
class LikePieces {
 public:
  LikePieces(GxText pattern, i64 escape, Arena& arena) {
    std::string piece;
    for (u32 at = 0; at < pattern.n; ++at) {
      const bool is_escaped = at + 1 < pattern.n && pattern.p[at] == escape;
      const char byte = chars_of(pattern)[at += is_escaped ? 1 : 0];
      if (is_escaped || (byte != '%' && byte != '_')) {
        piece += byte;
        continue;
      }
      counts_characters_ = counts_characters_ || byte == '_';
      pieces_.push_back(as_text(arena.copy(std::exchange(piece, {}))));
    }
    pieces_.push_back(as_text(arena.copy(piece)));
  }

  // Whether the pattern has a `_`, which `are_in` takes for a `%`.
  bool counts_characters() const { return counts_characters_; }

  // The longest piece that must be searched for.
  GxText longest_inner() const {
    GxText longest = empty_text();
    for (const GxText piece : inner()) longest = piece.n > longest.n ? piece : longest;
    return longest;
  }

  // The first place of each inner piece leaves the most room for the next, so there is no need to go back.
  HWY_INLINE bool are_in(GxText text) const {
    const GxText first = pieces_.front();
    const GxText last = pieces_.back();
    if (pieces_.size() == 1) return texts_equal(text, first);
    const bool has_start = text_starts_with(text, first);
    const bool has_end = text_ends_with(text, last);
    const bool has_ends = has_start && has_end && first.n + last.n <= text.n;
    if (pieces_.size() == 2 || !has_ends) return has_ends;
    text = gx_text(text.p + first.n, text.n - first.n - last.n);
    for (const GxText piece : inner()) {
      const u32 place = place_of(text, piece);
      if (place == GX_NOWHERE) return false;
      text = gx_text(text.p + place + piece.n, text.n - place - piece.n);
    }
    return true;
  }

 private:
  std::span<const GxText> inner() const {
    return std::span(pieces_).subspan(1, std::max<std::size_t>(pieces_.size(), 2) - 2);
  }

  std::vector<GxText> pieces_;
  bool counts_characters_ = false;
};

void match_likes(const Operands& operands, std::size_t rows, Arena& arena) {
  const auto* texts = argument<GxText>(operands, 0);
  const auto* patterns = argument<GxText>(operands, 1);
  const auto* escapes = argument<i64>(operands, 2);
  auto* HWY_RESTRICT are_alike = static_cast<u8*>(operands.result);
  if (!is_constant(operands, 1) || !is_constant(operands, 2)) {
    for (std::size_t row = 0; row < rows; ++row) are_alike[row] = gx_like(texts[row], patterns[row], escapes[row]);
    return;
  }
  const LikePieces pieces(*patterns, *escapes, arena);
  std::fill_n(are_alike, rows, 0);
  for (const u16 row : LikelyRows(texts, rows, pieces.longest_inner())) {
    are_alike[row] = pieces.are_in(texts[row]);
    if (pieces.counts_characters() && are_alike[row] != 0) are_alike[row] = gx_like(texts[row], *patterns, *escapes);
  }
}

PrimitiveKernel find_text_test_kernel(const Primitive& primitive) {
  if (primitive.arguments[0] != Kind::text) return nullptr;
  switch (primitive.op) {
    case Op::equal: return test_pairs<texts_equal>;
    case Op::less: return test_pairs<is_less>;
    case Op::at_most: return test_pairs<is_at_most>;
    case Op::starts_with: return test_pairs<text_starts_with>;
    case Op::ends_with: return test_pairs<text_ends_with>;
    case Op::contains: return search_texts;
    case Op::position: return find_positions;
    case Op::like: return match_likes;
    default: return nullptr;
  }
}

}  // namespace
}  // namespace graphynx::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace graphynx::cpu {
namespace {
HWY_EXPORT(find_text_test_kernel);
}

PrimitiveKernel text_test_kernel(const Primitive& primitive) {
  return HWY_DYNAMIC_DISPATCH(find_text_test_kernel)(primitive);
}

}  // namespace graphynx::cpu
#endif
