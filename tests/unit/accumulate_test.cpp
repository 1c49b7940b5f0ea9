// Sums in vectors must leave the very words that adding one value at a time does, since GPUs add so and sums merge.

#include "operators/aggregate/accumulate.hpp"

#include <gtest/gtest.h>

#include <random>

namespace graphynx {
namespace {

constexpr std::size_t rows = 101;
constexpr std::size_t stride = 1 + GX_BINS;

void add_one(Accumulation kind, u64* state, u64 word) {
  if (kind == Accumulation::float_sum) return add_to_float_sum(state, gx_split_float(word));
  gx_add_to_wide_sum(state, word, kind == Accumulation::signed_sum ? 0 - (word >> 63) : 0);
}

void expect_same_states(Accumulation kind, u64 least_exponent, u64 exponents, std::size_t groups,
                        std::mt19937_64& random) {
  std::vector<u64> expected(groups * stride);
  std::vector<u64> expected_total(stride);
  std::vector<u64> states = expected;
  std::vector<u64> total = expected_total;
  for (int block = 0; block < 6; ++block) {
    u64 words[rows + 8]{};
    u8 valid[rows];
    u8 alive[rows];
    u32 entries[rows];
    for (std::size_t row = 0; row < rows; ++row) {
      words[row] = (random() & ~(u64{0x7FF} << 52)) | std::min<u64>(least_exponent + random() % exponents, 0x7FF) << 52;
      valid[row] = block != 1 && random() % 5 != 0;
      entries[row] = random() % groups;
      alive[row] = entries[row] != 0;
      if ((valid[row] & alive[row]) == 0) continue;
      add_one(kind, &expected[entries[row] * stride], words[row]);
      add_one(kind, expected_total.data(), words[row]);
    }
    accumulate({kind, valid, words, rows}, entries, {states.data(), stride, groups});
    accumulate_total({kind, valid, words, rows}, alive, total.data());
  }
  std::fill_n(states.begin(), stride, 0);
  ASSERT_EQ(states, expected);
  ASSERT_EQ(total, expected_total);
}

TEST(VectorKernels, SumsAgreeWithAddingOneByOne) {
  std::mt19937_64 random(1);
  for (const Accumulation kind : {Accumulation::float_sum, Accumulation::signed_sum, Accumulation::unsigned_sum}) {
    for (u64 least_exponent = 0; least_exponent < 0x7FF; least_exponent += 23) {
      for (const u64 exponents : {1, 30, 150, 2000})
        ASSERT_NO_FATAL_FAILURE(
            expect_same_states(kind, least_exponent, exponents, least_exponent % 2 == 0 ? 4 : 90, random));
    }
  }
}

}  // namespace
}  // namespace graphynx
