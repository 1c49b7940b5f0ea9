#include "device/groups.hpp"

#include <algorithm>
#include <bit>

#include "core/threads.hpp"
#include "device/group_results.hpp"

namespace graphynx {
namespace {

void merge_float_sums(u64* into, const u64* from) {
  const auto own_top = static_cast<u32>(into[0]);
  const auto other_top = static_cast<u32>(from[0]);
  const u32 top = std::max(own_top, other_top);
  gx_clear_new_bins(into + 1, own_top, top);
  into[0] = (into[0] | from[0]) >> 32 << 32 | top;
  for (u32 bin = other_top; bin > 0 && bin + GX_BINS > top; --bin) into[1 + bin % GX_BINS] += from[1 + bin % GX_BINS];
}

void merge_entry(KeyIndex& groups, const GroupLayout& layout, const u64* entry, const u8* bytes) {
  u64* const own = groups.own_words(groups.insert(entry, bytes));
  const u64* const other = entry + layout.shape.words + layout.shape.texts;
  own[0] = std::max(own[0], other[0]);
  for (const auto& [kind, offset] : layout.accumulators) {
    u64* into = own + offset;
    const u64* from = other + offset;
    switch (kind) {
      case Accumulation::count: *into += *from; break;
      case Accumulation::signed_sum:
      case Accumulation::unsigned_sum: add_to_wide_sum(into, from[0], from[1]); break;
      case Accumulation::float_sum: merge_float_sums(into, from); break;
      case Accumulation::largest: *into = std::max(*into, *from); break;
      case Accumulation::first_text:
      case Accumulation::last_text:
        if (from[1] != 0) keep_extreme_text(groups, into, kind, gx_text_at(bytes, from[0]));
        break;
    }
  }
}

// Each thread takes the keys of its own share of hashes, so the results have no key in common.
std::vector<PartialGroups> merge_parts(const GroupLayout& layout, const std::vector<PartialGroups>& parts,
                                       unsigned threads) {
  const std::size_t stride = layout.stride();
  std::vector<PartialGroups> shares(threads);
  on_threads(threads, [&](unsigned thread) {
    KeyIndex groups(layout.shape, layout.own_words);
    for (const PartialGroups& part : parts) {
      for (std::size_t at = stride; at < part.entries.size(); at += stride) {
        const u64 hash = KeyIndex::hash_of(&part.entries[at], layout.shape.words);
        if ((hash >> 8 & 0xFFFF) * threads >> 16 == thread)
          merge_entry(groups, layout, &part.entries[at], part.bytes.data());
      }
    }
    shares[thread] = {std::move(groups.entries()), std::move(groups.bytes())};
  });
  return shares;
}

}  // namespace

u32 GroupLayout::add_accumulator(Accumulation kind) {
  accumulators.push_back({kind, own_words});
  const bool is_one_word = kind == Accumulation::count || kind == Accumulation::largest;
  own_words += kind == Accumulation::float_sum ? 1 + GX_BINS : (is_one_word ? 1 : 2);
  return accumulators.back().offset;
}

void keep_extreme_text(KeyIndex& groups, u64* state, Accumulation kind, GxText text) {
  LargeVector<u8>& bytes = groups.bytes();
  const GxText kept = gx_text_at(bytes.data(), state[0]);
  if (state[1] != 0 && !(kind == Accumulation::first_text ? gx_text_less(text, kept) : gx_text_less(kept, text)))
    return;
  u64 offset = state[0] >> GX_TEXT_SIZE_BITS;
  if (text.n >= state[1]) {
    offset = bytes.size();
    state[1] = std::bit_ceil(text.n + 1U);
    bytes.resize(offset + state[1]);
  }
  std::copy_n(text.p, text.n, &bytes[offset]);
  state[0] = gx_text_ref(offset, text.n);
}

Table finish_groups(const Stage& stage, std::size_t output, const GroupLayout& layout, std::vector<PartialGroups> parts,
                    unsigned threads) {
  const std::size_t stride = layout.stride();
  std::size_t words = 0;
  for (const PartialGroups& part : parts) words += part.entries.size();
  const unsigned useful_threads = words / stride < 50'000 ? 1 : threads;
  if (parts.size() > 1) parts = merge_parts(layout, parts, useful_threads);

  std::vector<FinishedGroup> groups;
  for (const PartialGroups& part : parts) {
    for (std::size_t at = stride; at < part.entries.size(); at += stride) {
      const u64* entry = &part.entries[at];
      groups.push_back({~entry[layout.shape.words + layout.shape.texts], entry, part.bytes.data()});
    }
  }
  std::ranges::sort(groups, {}, &FinishedGroup::position);
  // With no keys there is one group, even of no rows.
  const std::vector<u64> nothing(stride);
  if (groups.empty() && layout.key_order.empty()) groups.push_back({0, nothing.data(), nullptr});
  return tabulate_groups(stage, output, layout, groups, useful_threads);
}

}  // namespace graphynx
