#include "operators/aggregate/group_layout.hpp"

#include <array>

namespace graphynx {

u32 GroupLayout::add_accumulator(Accumulation kind) {
  const u32 offset = accumulators.emplace_back(Accumulator{kind, state_words}).offset;
  switch (kind) {
    case Accumulation::count:
    case Accumulation::largest:
    case Accumulation::ranking: state_words += 1; break;
    case Accumulation::signed_sum:
    case Accumulation::unsigned_sum:
    case Accumulation::first:
    case Accumulation::last: state_words += 2; break;
    case Accumulation::float_sum: state_words += 1 + GX_BINS; break;
    case Accumulation::first_text:
    case Accumulation::last_text:
      text_offsets.push_back(offset + 1);
      state_words += 3;
      break;
    case Accumulation::least_text:
    case Accumulation::greatest_text:
      text_offsets.push_back(offset);
      state_words += 2;
      break;
  }
  return offset;
}

const u8* all_alive() {
  static constexpr auto flags = [] {
    std::array<u8, GroupBlock::most_rows + 64> ones{};
    ones.fill(1);
    return ones;
  }();
  return flags.data();
}

}  // namespace graphynx
