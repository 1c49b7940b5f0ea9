// Each WGSL spelling must give the bits that primitives.def gives, whatever the driver does with floats.

#include <fmt/format.h>

#include <random>

#include "backends/webgpu/spellings.hpp"
#include "base/portable.hpp"
#include "unit/webgpu_fixture.hpp"

namespace graphynx::webgpu {
namespace {

constexpr std::size_t rows = 16'384;

// Floats of few digits and near one another, which make ties and cancellations, and at both ends of the range.
u64 random_float(std::mt19937_64& random, u32 fraction_bits, u64 largest_field) {
  const u64 centres[] = {0,
                         1,
                         largest_field / 2,
                         largest_field / 2 + 12,
                         largest_field / 2 + 50,
                         largest_field / 2 - 20,
                         largest_field / 2 - 127,
                         largest_field / 2 + 127,
                         largest_field / 4,
                         largest_field,
                         random()};
  const u64 centre = centres[random() % std::size(centres)];
  const u64 spread = random() % 3 == 0 ? 1 : 30;
  const u64 field = (centre + random() % spread - spread / 2) & largest_field;
  const u64 mask = (u64{1} << fraction_bits) - 1;
  const u64 shift = random() % (fraction_bits + 1);
  const u64 fractions[] = {0, mask, random(), random() << shift, random() >> 12 >> shift};
  const u64 fraction = fractions[random() % std::size(fractions)] & mask;
  return ((random() % 2 * (largest_field + 1) + field) << fraction_bits) | fraction;
}

u64 random_word(std::mt19937_64& random, Kind kind, Op op) {
  if (kind == Kind::f32) return random_float(random, 23, 0xFF);
  if (kind == Kind::f64) return random_float(random, 52, 0x7FF);
  if (kind != Kind::i64) return random() % 2;
  if (op >= Op::year && op <= Op::day_of_year) return random() % (GX_LAST_DAY - GX_FIRST_DAY) + GX_FIRST_DAY;
  const u64 shift = random() % 64;
  const u64 sizes[] = {random() % 3, random() >> shift, random() << shift, (u64{1} << shift) - 1, GX_SIGN_BIT};
  const u64 size = sizes[random() % std::size(sizes)];
  return random() % 2 == 0 ? size : 0 - size;
}

bool is_nan(Kind kind, u64 word) {
  return (kind == Kind::f64 && std::isnan(gx_bits_f64(word))) || (kind == Kind::f32 && std::isnan(gx_bits_f32(word)));
}

std::string from_word(Kind kind, int argument) {
  constexpr std::string_view forms[] = {"{}", "{} != 0", "as_i64({})", "u32({})", "{}"};
  return fmt::format(fmt::runtime(forms[static_cast<int>(kind)]), fmt::format("words[4 * id.x + {}]", argument));
}

// Each row is three arguments, and then the result.
std::vector<u64> run(const Framework& gpu, const Features& features, const Primitive& primitive,
                     std::string_view spelling, const std::vector<u64>& words) {
  const std::string source = fmt::format(
      "{}@group(0) @binding(3) var<storage, read_write> words: array<u64>;\n"
      "@compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3u) {{\n"
      "let a = {}; let b = {}; let c = {}; words[4 * id.x + 3] = {}({}); }}",
      library_for(features), from_word(primitive.arguments[0], 0), from_word(primitive.arguments[1], 1),
      from_word(primitive.arguments[2], 2), primitive.result == Kind::i64 ? "as_u64" : "u64", spelling);
  const Buffer buffer(gpu, words);
  Kernel({Shader::from_wgsl(gpu, source), "main", {DescriptorSet().read(Buffer<u32>(gpu, 2)).at(3).read_write(buffer)}})
      .enqueue(rows / 64);
  return buffer.read().get();
}

using Agreement = std::function<bool(u64 got, u64 expected, const u64* arguments)>;

void expect_agreement(const Framework& gpu, const Features& features, const Primitive& primitive,
                      std::string_view spelling, const Agreement& agree) {
  std::mt19937_64 random(static_cast<u64>(primitive.op));
  std::vector<u64> words(4 * rows);
  for (std::size_t i = 0; i < words.size(); ++i)
    words[i] = i % 4 == 3 ? 0 : random_word(random, primitive.arguments.at(i % 4), primitive.op);
  words = run(gpu, features, primitive, spelling, words);
  for (const u64* row = words.data(); row != words.data() + words.size(); row += 4) {
    const Scalar arguments[] = {{row[0]}, {row[1]}, {row[2]}};
    const u64 expected = primitive.evaluate({arguments, arguments + 1, arguments + 2}).word;
    if (row[3] == expected || (is_nan(primitive.result, expected) && is_nan(primitive.result, row[3])) ||
        agree(row[3], expected, row))
      continue;
    FAIL() << fmt::format("{} of {:x}, {:x}, {:x} is {:x}, not {:x}", spelling, row[0], row[1], row[2], row[3],
                          expected);
  }
}

TEST_F(WebGpu, PrimitivesGiveTheBitsThatTheHostDoes) {
  if (!gpu().features().i64) GTEST_SKIP() << "this adapter has no i64";
  Features without_f64 = gpu().features();
  without_f64.f64 = false;
  std::size_t tested = 0;
  for (const Primitive& primitive : primitives()) {
    const std::optional<std::string> spelling = spelling_of(primitive, gpu().features(), false);
    if (!spelling || primitive.result == Kind::text || primitive.arguments[0] == Kind::text) continue;
    const Agreement exactly = [](u64, u64, const u64*) { return false; };
    expect_agreement(gpu(), gpu().features(), primitive, *spelling, exactly);
    if (spelling->find("add64") != std::string::npos || spelling->find("multiply64") != std::string::npos)
      expect_agreement(gpu(), without_f64, primitive, *spelling, exactly);
    ++tested;
  }
  EXPECT_GT(tested, 90U);
}

TEST_F(WebGpu, TheFunctionsOfModelsAreCloseToTheHosts) {
  if (!gpu().features().i64) GTEST_SKIP() << "this adapter has no i64";
  for (const Op op : {Op::exp, Op::log, Op::tanh, Op::sigmoid, Op::erf, Op::power, Op::log2, Op::log10, Op::sin,
                      Op::cos, Op::tan, Op::atan}) {
    const Primitive& primitive =
        primitives()[find_primitive(op, {Kind::f32, op == Op::power ? Kind::f32 : Kind::none})];
    expect_agreement(
        gpu(), gpu().features(), primitive, *spelling_of(primitive, gpu().features(), true),
        [&](u64 got, u64 expected, const u64* arguments) {
          // A driver may take a subnormal for 0, and a result near the largest may round past it.
          const auto is_tiny = [](u64 word) { return std::fpclassify(gx_bits_f32(word)) == FP_SUBNORMAL; };
          const auto clamped = [](u64 word) { return std::clamp<f64>(gx_bits_f32(word), -3.4e38, 3.4e38); };
          // The C library makes an exception to pow(1, y) = pow(x, 0) = 1 for a signalling NaN.
          const bool has_nan = is_nan(Kind::f32, arguments[0]) || is_nan(Kind::f32, arguments[1]);
          return (op == Op::power &&
                  (is_tiny(arguments[0]) || is_tiny(arguments[1]) || (has_nan && gx_bits_f32(got) == 1))) ||
                 std::fabs(clamped(got) - clamped(expected)) <= 3e-5 * std::fabs(clamped(expected)) + 1e-37;
        });
  }
}

}  // namespace
}  // namespace graphynx::webgpu
