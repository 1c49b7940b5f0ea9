// The vector parsers may leave any cell in doubt, but what they accept must be what the careful parser makes of it.

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "backends/cpu/csv_kernels.hpp"
#include "columns/value_text.hpp"

namespace graphynx::cpu {
namespace {

using Parser = std::function<void(const Cells&, InputArrays, u8*)>;

// Random digits in the place of each `#`, and now and then a byte that does not belong.
std::string spell_like(std::string pattern, std::mt19937& random) {
  constexpr std::string_view strays = ".-+e0 :TZ/\xFF";
  for (char& c : pattern) {
    if (c == '#') c = static_cast<char>('0' + random() % 10);
    if (random() % 40 == 0) c = strays[random() % strays.size()];
  }
  return pattern;
}

void expect_agreement(const DType& type, const std::vector<std::string>& patterns, const Parser& parse) {
  std::mt19937 random(type.id());
  std::size_t accepted = 0;
  constexpr std::size_t runs = 500;
  for (std::size_t run = 0; run < runs; ++run) {
    std::string bytes = spell_like(std::string(32, '#'), random);
    u32 starts[run_rows];
    u32 sizes[run_rows];
    for (std::size_t row = 0; row < run_rows; ++row) {
      starts[row] = static_cast<u32>(bytes.size());
      bytes += spell_like(patterns[random() % patterns.size()], random);
      sizes[row] = static_cast<u32>(bytes.size()) - starts[row];
    }
    bytes.append(32, '7');
    u64 values[run_rows];
    u8 valid[run_rows];
    u8 doubts[run_rows];
    parse({bytes.data(), starts, sizes, run_rows, std::ranges::max(sizes)}, {valid, values}, doubts);
    for (std::size_t row = 0; row < run_rows; ++row) {
      const std::string cell = bytes.substr(starts[row], sizes[row]);
      ASSERT_EQ(valid[row], !cell.empty());
      if (doubts[row] != 0 || cell.empty()) continue;
      const u64 word =
          type == DType::f32 ? load_unaligned<u32>(reinterpret_cast<char*>(values) + 4 * row) : values[row];
      ASSERT_EQ(std::optional(word), parse_word(type, cell, TypeStrictness::guessed)) << cell;
      ++accepted;
    }
  }
  EXPECT_GT(accepted, runs * run_rows / 10);
}

// The largest cell of a run decides which kernel takes it.
TEST(VectorKernels, ParseIntegers) {
  for (const DType type : {DType::i64, DType::u64, DType::i32, DType::i16, DType::u8}) {
    for (const std::size_t largest : {4, 8, 16, 21}) {
      std::vector<std::string> patterns{"", "-", "#", "#", "##", "##", "##"};
      for (std::size_t size = 1; size <= largest; ++size) {
        patterns.emplace_back(size, '#');
        patterns.push_back("-" + std::string(size - 1, '#'));
      }
      if (largest > 20) patterns.insert(patterns.end(), {"922337203685477580#", "-922337203685477580#"});
      expect_agreement(type, patterns, [&](const Cells& cells, InputArrays to, u8* doubts) {
        parse_integers(cells, range_of(type), false, to, doubts);
      });
    }
  }
}

TEST(VectorKernels, ParseDecimals) {
  std::vector<std::string> patterns{"", "-", ".", "-.", "16777217", "0.0", "-0.0"};
  for (std::size_t digits = 1; digits <= 17; ++digits) {
    patterns.emplace_back(digits, '#');
    for (std::size_t point = 0; point <= digits; ++point) {
      patterns.push_back(std::string(digits, '#').insert(point, "."));
      patterns.push_back("-" + patterns.back());
    }
  }
  for (const DType type : {DType::f64, DType::f32}) {
    expect_agreement(type, patterns, [&](const Cells& cells, InputArrays to, u8* doubts) {
      parse_decimals(cells, '.', type == DType::f32, to, doubts);
    });
  }
}

TEST(VectorKernels, ParseDatesAndTimestamps) {
  const std::vector<std::string> patterns{
      "", "####-0#-##", "####-1#-3#", "####-0#-2#", "####-0#-2#T2#:##:##Z", "####-0#-1# 1#:5#:5#", "####-0#-1#T1#:5#"};
  for (const DType type : {DType::date, DType::timestamp}) {
    expect_agreement(type, patterns, [&](const Cells& cells, InputArrays to, u8* doubts) {
      parse_instants(cells, cell_code(type), to, doubts);
    });
  }
}

}  // namespace
}  // namespace graphynx::cpu
