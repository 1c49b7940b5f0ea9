// Each kind of kernel against a plain loop.

#include <cmath>
#include <numeric>

#include "kernels/streams.hpp"

namespace graphynx::test {
namespace {

using std::int32_t, std::int64_t, std::uint32_t, std::uint64_t, std::uint8_t;

KERNEL_SUITE(Kinds);

// Around one tile, past 32 of them, and past a chunk of the CPU's.
constexpr std::size_t lengths[] = {0, 1, 7, 1024, 2047, 2048, 2049, 4096, 4097, 70'001, 140'000};

struct Scale {
  float scale;
};
struct Bias {
  float bias;
};
constexpr auto scale_relu = map<float, Scale>("scale_relu", [](auto x, auto p) { return max(x * p.scale, 0.0F); });
constexpr auto add_bias = map<float, Bias>("add_bias", [](auto x, auto p) { return x + p.bias; });
constexpr auto to_byte = map_to<int64_t, uint8_t>("to_byte", [](auto x) { return x * 3; });
constexpr auto numbered = map_indexed<uint32_t>("numbered", [](auto x, auto i) { return x + 2 * i; });
constexpr auto weigh = zip<float, std::int16_t, double>("weigh", [](auto x, auto n) { return cast<double>(x) * n; });
constexpr auto add_up = sum<int32_t>("add_up");

// Functions `a * x + b` on 16 bits, one after the other: associative, and nowhere near commutative.
constexpr auto compose = reduce<uint32_t>(
    "compose", 1U << 16,
    [](auto f, auto g) { return ((f >> 16) * (g >> 16)) << 16 | (((f & 0xFFFF) * (g >> 16) + g) & 0xFFFF); },
    [](auto x) { return x | 1U << 16; });

uint32_t composed(uint32_t before, uint32_t x) {
  const uint32_t a = x >> 16 | 1;
  return ((before >> 16) * a) << 16 | static_cast<std::uint16_t>(before * a + x);
}

TEST_P(Kinds, Maps) {
  for (const std::size_t length : lengths) {
    std::vector<float> data = scattered<float>(length, -1000, 1000);
    std::vector<float> wanted = data;
    for (float& x : wanted) x = std::max(x * 2.5F, 0.0F);
    kernel<scale_relu>().run(data, {.scale = 2.5F});
    EXPECT_TRUE(same(data, wanted));

    const auto wide = scattered<int64_t>(length, -(1LL << 36), 1LL << 36);
    std::vector<uint8_t> bytes(length);
    std::vector<uint8_t> wanted_bytes(length);
    for (std::size_t i = 0; i < length; ++i) wanted_bytes[i] = static_cast<uint8_t>(wide[i] * 3);
    kernel<to_byte>().run(wide, bytes);
    EXPECT_TRUE(same(bytes, wanted_bytes));

    std::vector<uint32_t> numbers(length, 5);
    std::vector<uint32_t> wanted_numbers(length);
    for (std::size_t i = 0; i < length; ++i) wanted_numbers[i] = 5 + 2 * i;
    kernel<numbered>().run(numbers);
    EXPECT_TRUE(same(numbers, wanted_numbers));
  }
}

TEST_P(Kinds, Zips) {
  for (const std::size_t length : lengths) {
    const auto a = scattered<float>(length, -100'000, 100'000);
    const auto b = scattered<std::int16_t>(length, -30'000, 30'000);
    std::vector<double> out(length);
    std::vector<double> wanted(length);
    for (std::size_t i = 0; i < length; ++i) wanted[i] = double{a[i]} * b[i];
    kernel<weigh>().run(a, b, out);
    EXPECT_TRUE(same(out, wanted));
  }
}

TEST_P(Kinds, Reductions) {
  static constexpr auto squares = sum<uint8_t>("squares", [](auto x) { return cast<uint64_t>(x) * x << 20; });
  static constexpr auto least = minimum<float>("least");
  static constexpr auto greatest = maximum<int32_t>("greatest", [](auto x) { return -x; });
  static constexpr auto any_over = any<float, Scale>("any_over", [](auto x, auto p) { return x > p.scale; });
  static constexpr auto all_under = all<float, Scale>("all_under", [](auto x, auto p) { return x < p.scale; });
  for (const std::size_t length : lengths) {
    SCOPED_TRACE(length);
    const auto numbers = scattered<int32_t>(length, -999, 1000);
    EXPECT_EQ(kernel<add_up>().run(numbers), std::accumulate(numbers.begin(), numbers.end(), 0));
    EXPECT_EQ(kernel<greatest>().run(numbers), length == 0 ? INT32_MIN : -std::ranges::min(numbers));

    const auto bytes = scattered<uint8_t>(length, 0, 255);
    EXPECT_EQ(kernel<squares>().run(bytes), std::inner_product(bytes.begin(), bytes.end(), bytes.begin(), uint64_t{0})
                                                << 20);

    const auto functions = scattered<uint32_t>(length, 0, UINT32_MAX);
    EXPECT_EQ(kernel<compose>().run(functions),
              std::accumulate(functions.begin(), functions.end(), 1U << 16, composed));

    auto floats = scattered<float>(length, 5, 1'000'000);
    EXPECT_EQ(kernel<least>().run(floats), length == 0 ? HUGE_VALF : std::ranges::min(floats));
    EXPECT_FALSE(kernel<any_over>().run(floats, {2e6F}));
    EXPECT_TRUE(kernel<all_under>().run(floats, {2e6F}));
    if (length == 0) continue;
    floats.back() = 3e6F;
    EXPECT_TRUE(kernel<any_over>().run(floats, {2e6F}));
    EXPECT_FALSE(kernel<all_under>().run(floats, {2e6F}));
    floats[length / 2] = __builtin_nanf("");
    EXPECT_TRUE(gx::isnan(kernel<least>().run(floats)));
  }
}

TEST_P(Kinds, ScansKeepTheirOrder) {
  static constexpr auto offsets =
      exclusive_scan(sum<uint8_t>("offsets", [](auto x) { return cast<uint64_t>(x) << 28; }));
  std::vector<std::size_t> all_lengths(std::begin(lengths), std::end(lengths));
  // Past 2,048 tiles, which takes a third level of totals.
  if (!has_windows()) all_lengths.push_back(4'300'001);
  for (const std::size_t length : all_lengths) {
    auto functions = scattered<uint32_t>(length, 0, UINT32_MAX);
    std::vector<uint32_t> wanted(length);
    std::inclusive_scan(functions.begin(), functions.end(), wanted.begin(), composed, 1U << 16);
    EXPECT_EQ(kernel<compose>().run(functions), length == 0 ? 1U << 16 : wanted.back());
    kernel<scan(compose)>().run(functions);
    EXPECT_TRUE(same(functions, wanted));

    const auto sizes = scattered<uint8_t>(length, 0, 255);
    std::vector<uint64_t> starts(length);
    std::vector<uint64_t> wanted_starts(length);
    for (std::size_t i = 1; i < length; ++i) wanted_starts[i] = wanted_starts[i - 1] + (uint64_t{sizes[i - 1]} << 28);
    kernel<offsets>().run(sizes, starts);
    EXPECT_TRUE(same(starts, wanted_starts));
  }
}

TEST_P(Kinds, FloatTotalsAreAccurateAndTheSameInEveryRun) {
  static constexpr auto total = sum<float>("total", [](auto x) { return x * 0.1F; });
  const auto values = scattered<float>(300'000, 0, 1000);
  const double exact = std::accumulate(values.begin(), values.end(), 0.0) * 0.1F;
  const float first = kernel<total>().run(values);
  EXPECT_NEAR(first, exact, exact * 1e-5);
  std::vector<float> running(values.size());
  kernel<scan(total)>().run(values, running);
  EXPECT_NEAR(running.back(), exact, exact * 1e-3);
  for (int run = 0; run < 3; ++run) {
    EXPECT_EQ(kernel<total>().run(values), first);
    std::vector<float> again = values;
    kernel<scan(total)>().run(again);
    EXPECT_TRUE(same(again, running));
  }
}

TEST_P(Kinds, GatherAndScatterSkipWhatIsOutOfRange) {
  static constexpr auto pick = gather<std::int16_t, int32_t>("pick");
  static constexpr auto place = scatter<double, uint64_t>("place");
  for (const std::size_t length : lengths) {
    const auto size = static_cast<int64_t>(length);
    const auto source = scattered<std::int16_t>(length / 2, -999, 999);
    const auto indices = scattered<int32_t>(length, -size / 4 - 1, size);
    std::vector<std::int16_t> out(length, 1234);
    std::vector<std::int16_t> wanted = out;
    std::size_t skipped = 0;
    for (std::size_t i = 0; i < length; ++i) {
      indices[i] >= 0 && indices[i] < size / 2 ? void(wanted[i] = source[indices[i]]) : void(++skipped);
    }
    EXPECT_EQ(kernel<pick>().run(source, indices, out), skipped);
    EXPECT_TRUE(same(out, wanted));

    const auto values = scattered<double>(length, 0, 999);
    std::vector<uint64_t> places(length);
    std::vector<double> target(length, -1);
    std::vector<double> wanted_target = target;
    for (std::size_t i = 0; i < length; ++i) {
      // The low half of the bad ones is in range.
      places[i] = length - 1 - i + (i % 5 == 0 ? uint64_t{1} << 32 : 0);
      if (i % 5 != 0) wanted_target[places[i]] = values[i];
    }
    EXPECT_EQ(kernel<place>().run(values, places, target), (length + 4) / 5);
    EXPECT_TRUE(same(target, wanted_target));
  }
}

TEST_P(Kinds, Fusions) {
  static constexpr auto multiply = zip<float, float, float>("multiply", [](auto a, auto b) { return a * b; });
  static constexpr auto dot = multiply | sum<float>("sum");
  static constexpr auto chain = fuse(gather<float>("pick"), scale_relu, add_bias, scale_relu);
  const auto a = scattered<float>(5'001, -9, 9);
  const auto b = scattered<float>(5'001, -5, 5);
  EXPECT_EQ(kernel<dot>().run(a, b), std::inner_product(a.begin(), a.end(), b.begin(), 0.0F));

  const auto indices = scattered<uint32_t>(9'001, 0, 5'000);
  std::vector<float> out(indices.size());
  std::vector<float> wanted;
  wanted.reserve(indices.size());
  for (const uint32_t index : indices) wanted.push_back(std::max((std::max(a[index] * 2, 0.0F) - 3) * 2, 0.0F));
  kernel<chain>().run(a, indices, out, {{.scale = 2}, {.bias = -3}});
  EXPECT_TRUE(same(out, wanted));
}

TEST_P(Kinds, ALaunchOnASliceTouchesNothingElse) {
  const auto wide = scattered<int64_t>(20'000, 0, 999);
  const auto from = stream().upload(wide);
  for (const std::size_t first : {0, 1, 4, 5'151}) {
    std::vector<uint8_t> wanted(wide.size(), 77);
    const auto to = stream().upload(wanted);
    for (std::size_t i = 0; i < 9'001; ++i) wanted[first + i] = wide[2 * first + i] * 3;
    kernel<to_byte>().launch(from.slice(2 * first, 9'001), to.slice(first, 9'001));
    EXPECT_TRUE(same(stream().download(to), wanted));

    std::vector<int32_t> numbers = scattered<int32_t>(20'000, 0, 999);
    const auto resident = stream().upload(numbers);
    const std::span part = std::span(numbers).subspan(first, 9'001);
    kernel<add_up>().launch(resident.slice(first, 9'001), resident.slice(19'999, 1));
    kernel<scan(add_up)>().launch(resident.slice(first, 9'001));
    std::partial_sum(part.begin(), part.end(), part.begin());
    numbers.back() = part.back();
    EXPECT_TRUE(same(stream().download(resident), numbers));
  }
}

// Whole packs can be moved only if both slices start on one.
TEST_P(Kinds, SlicesMayStartAnywhereInAPack) {
  const auto given = scattered<uint32_t>(10'000, 0, 999);
  const auto from = stream().upload(given);
  for (const auto& [source, target] : {std::pair{0U, 1U}, {1U, 0U}, {4U, 8U}, {3U, 3U}}) {
    std::vector<uint32_t> wanted(given.size(), 77);
    const auto to = stream().upload(wanted);
    for (uint32_t i = 0; i < 9'001; ++i) wanted[target + i] = given[source + i] + 2 * i;
    kernel<numbered>().launch(from.slice(source, 9'001), to.slice(target, 9'001));
    EXPECT_TRUE(same(stream().download(to), wanted));
  }
}

// What is checked is made and added up on the device, in ways that a wrapped or a missed index would change.
TEST_P(Kinds, LongArrays) {
  if (has_windows() || is_host()) GTEST_SKIP() << "this is for a device's own limits";
  // A software device gets as far as a scan's fourth level, or WebGPU's limit on a binding.
  const bool is_huge = is_gpu() && !is_webgpu();
  const uint64_t length = is_huge ? (uint64_t{1} << 32) + 70'001 : (is_webgpu() ? 34'000'001 : 135'000'001);
  static constexpr auto fill = map_indexed<uint32_t>("fill", [](auto, auto i) { return (i >> 32) + 1; });
  static constexpr auto total = sum<uint32_t>("total", [](auto x) { return cast<uint64_t>(x); });
  static constexpr auto wrong =
      map_indexed<uint32_t>("wrong", [](auto x, auto i) { return x != cast<uint32_t>(i + 1 + (i >> 32) * (i + 1)); });
  const auto data = stream().allocate<uint32_t>(length);
  const auto result = stream().allocate<uint64_t>(1);
  const auto total_of_data = [&] {
    kernel<total>().launch(data, result);
    return stream().download(result)[0];
  };
  kernel<fill>().launch(data);
  const uint64_t wanted = length + (is_huge ? 70'001 : 0);
  EXPECT_EQ(total_of_data(), wanted);

  static constexpr auto running = scan(sum<uint32_t>("running"));
  kernel<running>().launch(data);
  const auto last = stream().upload(std::vector{length - 1, length});
  const auto picked = stream().allocate<uint32_t>(2);
  static constexpr auto pick = gather<uint32_t, uint64_t>("pick");
  kernel<pick>().launch(data, last, picked);
  EXPECT_TRUE(same(stream().download(picked), {static_cast<uint32_t>(wanted), 0}));
  kernel<wrong>().launch(data);
  EXPECT_EQ(total_of_data(), 0U);

  static constexpr auto place = scatter<uint32_t, uint64_t>("place");
  static constexpr auto add = zip<uint32_t, uint32_t, uint32_t>("add", [](auto a, auto b) { return a + b + 1; });
  kernel<place>().launch(stream().upload(std::vector{5U, 7U}), last, data);
  kernel<add>().launch(data, data, data);
  EXPECT_EQ(total_of_data(), length + 10);
  EXPECT_EQ(stream().download(data.slice(length - 1, 1))[0], 11U);
}

}  // namespace
}  // namespace graphynx::test
