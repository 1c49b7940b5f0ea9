// The CPU's casts from text must give what their lines of primitives.def give.

#include <gtest/gtest.h>

#include <random>

#include "backends/cpu/columns.hpp"
#include "backends/cpu/special_kernels.hpp"
#include "columns/value_text.hpp"

namespace graphynx::cpu {
namespace {

// Usual spellings, of which some have one byte changed or added. Kernels choose their path by the longest in a run.
std::vector<std::string> spellings(std::mt19937_64& random, std::size_t longest) {
  std::vector<std::string> texts(300);
  for (std::string& text : texts) {
    const std::string digits = std::to_string(random() >> random() % 64);
    const std::string choices[] = {"",
                                   "0",
                                   "-0",
                                   "true",
                                   "12:30:00",
                                   "2024-02-29",
                                   "1970-01-01",
                                   "2023-11-30T23:59:59Z",
                                   "2023-11-30 01:00:00",
                                   digits,
                                   "-" + digits,
                                   digits + "." + std::to_string(random() % 1000),
                                   digits + std::string(20, '0')};
    text = choices[random() % std::size(choices)];
    const char odd = "0139.-+e x"[random() % 10];
    if (random() % 4 == 0) text.insert(random() % (text.size() + 1), 1, odd);
    if (random() % 4 == 0 && !text.empty()) text[random() % text.size()] = odd;
    text.resize(std::min(text.size(), longest));
  }
  return texts;
}

void expect_plain_casts(Op op, i64 type, const std::vector<std::string>& texts) {
  const Primitive& primitive = *std::ranges::find(primitives(), op, &Primitive::op);
  Arena arena;
  std::vector<GxText> column;
  column.reserve(texts.size());
  for (const std::string& text : texts) column.push_back(as_text(arena.copy(text + "12").substr(0, text.size())));
  std::vector<u64> results(array_rows);
  cast_kernel(primitive)({results.data(), {column.data(), &type, nullptr}, {~std::size_t{0}, 0, 0}}, texts.size(),
                         arena);
  const Scalar code{static_cast<u64>(type)};
  for (std::size_t row = 0; row < texts.size(); ++row) {
    const Scalar text{0, texts[row]};
    ASSERT_EQ(scalar_at(primitive.result, results.data(), row).word, primitive.evaluate({&text, &code, nullptr}).word)
        << primitive.spelling << " of \"" << text.text << "\" and " << type;
  }
}

TEST(CastKernels, AgreeWithTheirPrimitives) {
  std::mt19937_64 random(1);
  for (std::size_t round = 0; round < 30; ++round) {
    const std::vector<std::string> texts = spellings(random, std::array{0, 4, 8, 16, 50, 50}.at(round % 6));
    for (const DType::Id type : {DType::i8, DType::u16, DType::i32, DType::i64, DType::u64, DType::boolean, DType::date,
                                 DType::time, DType::timestamp}) {
      for (const Op op : {Op::cast_text, Op::casts_to}) expect_plain_casts(op, cell_code(type), texts);
    }
    expect_plain_casts(Op::casts_to, GX_CELL_LOCAL, texts);
    for (const DType::Id type : {DType::f16, DType::f32, DType::f64}) {
      for (const Op op : {Op::cast_text_to_float, Op::casts_to_float}) expect_plain_casts(op, type_code(type), texts);
    }
  }
}

}  // namespace
}  // namespace graphynx::cpu
