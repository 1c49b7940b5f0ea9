#include "backends/cpu/regex_lanes.hpp"
#include "backends/cpu/special_kernels.hpp"
#include "expr/regex/functions.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backends/cpu/regex_kernels.cpp"
#include <hwy/foreach_target.h>

#include "backends/cpu/text_search-inl.hpp"

// Regular expressions over a block of rows. A vector search first rules out the rows that lack a literal which every
// match has. The others are copied end to end into eight lanes, and the pattern's DFA reads all lanes in one loop. Each
// step of a DFA waits for the load of the step before, so one text alone would leave the CPU idle most of the time.
// RE2 takes the patterns that have no automaton, and the texts that are too long for a lane.
HWY_BEFORE_NAMESPACE();
namespace graphynx::cpu::HWY_NAMESPACE {
namespace {

using regex::Automaton;

// What stands after a lane's last separator does no harm, since a separator resets the DFA.
HWY_NOINLINE void read_backwards(const Automaton& automaton, RegexLanes& lanes, std::size_t size) {
  const u32* const table = automaton.table.data();
  const u8* const classes = automaton.classes.data();
  std::size_t states[lane_count] = {};
  for (std::size_t at = size; at-- > 0;) {
    const u8* const bytes = lanes.bytes + at;
    u16* const stored = lanes.states + at;
#pragma GCC unroll 8
    for (std::size_t lane = 0; lane < lane_count; ++lane) {
      states[lane] = in_register(table[states[lane] + classes[bytes[lane * lane_stride]]]);
      stored[lane * lane_stride] = static_cast<u16>(states[lane]);
    }
  }

  const hn::CappedTag<u16, block_bytes> d;
  for (std::size_t lane = 0; lane < lane_count; ++lane) {
    for (std::size_t block = lane * lane_stride; block < lane * lane_stride + size; block += block_bytes) {
      Bits odd = 0;
      Bits changed = 0;
      for (std::size_t at = 0; at < block_bytes; at += hn::Lanes(d)) {
        const u16* const own = lanes.states + block + at;
        odd |= hn::BitsFromMask(d, hn::TestBit(hn::Load(d, own), hn::Set(d, 1))) << at;
        changed |= hn::BitsFromMask(d, hn::Ne(hn::Load(d, own), hn::LoadU(d, own + 1))) << at;
      }
      lanes.starts[block / block_bytes] = odd;
      lanes.changes[block / block_bytes] = changed;
    }
  }
}

// Calls `use(row, search)` for each of the rows, whose texts fit a lane.
HWY_INLINE void search_in_lanes(const Automaton& automaton, const GxText* texts, std::span<const u16> rows,
                                const auto& use) {
  RegexLanes& lanes = lanes_of_this_thread();
  std::size_t total = 0;
  for (const u16 row : rows) total += texts[row].n + 1;
  // Every pass runs as long as its longest lane, so all lanes of all passes get the same share.
  const std::size_t share = total / (lane_count * (total / (lane_count * usual_lane_bytes) + 1)) + 1;
  u32 offsets[array_rows];
  while (!rows.empty()) {
    std::size_t count = 0;
    std::size_t longest = 0;
    for (std::size_t lane = 0; lane < lane_count; ++lane) {
      u8* const bytes = lanes.bytes + lane * lane_stride;
      std::size_t size = 0;
      for (; size < share && count < rows.size(); ++count) {
        const GxText text = texts[rows[count]];
        offsets[count] = lane * lane_stride + size;
        bytes[size] = Automaton::separator;
        for (std::size_t at = 0; at < text.n; at += block_bytes)
          std::memcpy(bytes + size + 1 + at, text.p + at, block_bytes);
        size += 1 + text.n;
      }
      bytes[size] = Automaton::separator;
      longest = std::max(longest, size + 1);
    }
    read_backwards(automaton, lanes, longest);
    for (std::size_t i = 0; i < count; ++i)
      use(rows[i], LaneSearch{automaton, lanes, as_view(texts[rows[i]]), offsets[i]});
    rows = rows.subspan(count);
  }
}

const regex::Pattern& pattern_in(const Operands& operands) { return regex::pattern_of(*argument<i64>(operands, 1)); }

// Sets each row's result to `function(text, search)`.
template <class Result>
HWY_INLINE void search_rows(const Operands& operands, std::size_t rows, bool is_whole, const auto& function) {
  const regex::Pattern& pattern = pattern_in(operands);
  const auto* texts = argument<GxText>(operands, 0);
  auto* results = static_cast<Result*>(operands.result);
  const auto use = [&](std::size_t row, const auto& search) HWY_ATTR { results[row] = function(texts[row], search); };

  const Automaton* automaton = pattern.automaton(is_whole);
  const std::size_t longest = is_whole || pattern.is_anchored_at_start() ? longest_anchored_text : longest_text;
  const regex::Matcher* matcher = nullptr;
  u16 short_rows[array_rows];
  std::size_t short_count = 0;
  const auto finds_nothing = [](std::size_t /*from*/, std::span<std::string_view> /*found*/) { return false; };
  // It is cheaper to start with no match in any row than to find out which rows are ruled out.
  for (std::size_t row = 0; row < rows && !pattern.required_text().empty(); ++row) use(row, finds_nothing);
  for (const u16 row : LikelyRows(texts, rows, as_text(pattern.required_text()))) {
    if (automaton != nullptr && texts[row].n <= longest) {
      short_rows[short_count++] = row;
      continue;
    }
    if (matcher == nullptr) matcher = &pattern.matcher();
    use(row, regex::Re2Search{*matcher, as_view(texts[row]), is_whole});
  }
  if (short_count != 0) search_in_lanes(*automaton, texts, {short_rows, short_count}, use);
}

void match_texts(const Operands& operands, std::size_t rows, Arena& /*arena*/) {
  search_rows<u8>(operands, rows, *argument<u8>(operands, 2) != 0,
                  [](GxText /*text*/, const auto& search) HWY_ATTR { return search(0, {}); });
}

void extract_groups(const Operands& operands, std::size_t rows, Arena& /*arena*/) {
  const i64 group = *argument<i64>(operands, 2);
  regex::Groups found;
  search_rows<GxText>(operands, rows, false, [&](GxText text, const auto& search) HWY_ATTR {
    return regex::extract(text, search, group, found);
  });
}

void extract_lists(const Operands& operands, std::size_t rows, Arena& arena) {
  const i64 group = *argument<i64>(operands, 2);
  ListBuilder list;
  search_rows<GxText>(operands, rows, false, [&](GxText text, const auto& search) HWY_ATTR {
    return regex::extract_all(text, search, group, list, arena);
  });
}

void rewrite_texts(const Operands& operands, std::size_t rows, Arena& arena) {
  regex::Rewriter rewriter(*argument<GxText>(operands, 2), pattern_in(operands).is_global(), arena);
  search_rows<GxText>(operands, rows, false,
                      [&](GxText text, const auto& search) HWY_ATTR { return rewriter.rewrite(text, search); });
}

// All arguments but the text are constants.
PrimitiveKernel find_regex_kernel(const Primitive& primitive) {
  switch (primitive.op) {
    case Op::matches: return match_texts;
    case Op::extract: return extract_groups;
    case Op::extract_all: return extract_lists;
    case Op::rewrite: return rewrite_texts;
    default: return nullptr;
  }
}

}  // namespace
}  // namespace graphynx::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace graphynx::cpu {
namespace {
HWY_EXPORT(find_regex_kernel);
}

PrimitiveKernel regex_kernel(const Primitive& primitive) { return HWY_DYNAMIC_DISPATCH(find_regex_kernel)(primitive); }

}  // namespace graphynx::cpu
#endif
