// A traced body means what the same C++ means on the host.

#include <cmath>

#include "kernels/streams.hpp"

namespace graphynx::test {
namespace {

using std::int32_t, std::int64_t, std::uint32_t, std::uint64_t, std::uint8_t;

class Arithmetic : public OnEachStream {
 protected:
  void SetUp() override {
    OnEachStream::SetUp();
    if (has_windows() || GetParam() == "threads") GTEST_SKIP() << "it computes as its sibling does";
  }

  // Over all pairs.
  template <auto body, class A, class B>
  void expect_as_on_the_host(const std::vector<A>& as, const std::vector<B>& bs) {
    using Out = decltype(body(A{}, B{}));
    std::vector<A> a;
    std::vector<B> b;
    std::vector<Out> wanted;
    for (const A one : as) {
      for (const B other : bs) wanted.push_back(body(a.emplace_back(one), b.emplace_back(other)));
    }
    std::vector<Out> out(a.size());
    kernel<zip<A, B, Out>("body", body)>().run(a, b, out);
    EXPECT_TRUE(same(out, wanted));
  }
};
INSTANTIATE_TEST_SUITE_P(, Arithmetic, testing::ValuesIn(OnEachStream::names()), OnEachStream::label);

template <class T>
std::vector<T> edges() {
  using Limits = std::numeric_limits<T>;
  return {Limits::lowest(), T(-100), T(-7), T(-1), 0, 1, 2, 31, 100, T(Limits::max() / 3), Limits::max()};
}

// One word that changes with each of some results.
constexpr auto digest(auto first, auto... others) {
  auto word = cast<uint64_t>(first);
  ((word = word * 1'000'003 + cast<uint64_t>(others)), ...);
  return word;
}

TEST_P(Arithmetic, NarrowIntegersArePromotedAndUnsignedOnesWrap) {
  // NOLINTBEGIN(bugprone-signed-char-misuse)
  static constexpr auto all = [](auto a, auto b) {
    const auto divisor = select(b == 0, 3, b);
    auto narrow = a;
    narrow += b;
    return digest(a + b, a - b, a * b, a / divisor, a % divisor, a & b, a | b, a ^ b, ~a, -a, !a, a >> (b & 15),
                  a << (b & 15), narrow, abs(a), a && b, a || b, a <= b, a != b);
  };
  // NOLINTEND(bugprone-signed-char-misuse)
  expect_as_on_the_host<all>(edges<std::int8_t>(), edges<uint8_t>());
  expect_as_on_the_host<all>(edges<uint32_t>(), edges<uint32_t>());
  expect_as_on_the_host<all>(edges<uint64_t>(), edges<uint64_t>());
}

TEST_P(Arithmetic, SignedDivisionTruncatesAndSignsConvertAsInCpp) {
  static constexpr auto body = [](auto a, auto b) {
    return digest(a / b, a % b, a >> 3, cast<uint32_t>(a) / b, cast<std::int16_t>(a), cast<bool>(a), min(a, b),
                  max(a, b), clamp(a, -5, 5));
  };
  expect_as_on_the_host<body>(edges<int64_t>(), std::vector<int32_t>{INT32_MIN, -7, 1, 2, INT32_MAX});
}

TEST_P(Arithmetic, FloatsRoundAsOnTheHost) {
  static constexpr auto body = [](auto a, auto b) {
    return select(isfinite(a) && !isnan(b), a * b + a / b - sqrt(fabs(a)), max(a, b));
  };
  const std::vector<float> floats{-HUGE_VALF, -2.5F, -0.0F, 1e-40F, 0.1F, 1, 3, 1e30F, HUGE_VALF, std::nanf("")};
  const std::vector<double> doubles{-1e-310, 0, 0.1, 7, 1e300, HUGE_VAL};
  expect_as_on_the_host<body>(doubles, floats);
  // WebGPU leaves the rounding of f32 to the adapter.
  if (!is_webgpu()) expect_as_on_the_host<body>(floats, floats);
  static constexpr auto whole = [](auto x, auto n) {
    return digest(cast<int32_t>(x), cast<int64_t>(floor(x)), cast<int64_t>(ceil(x)), cast<int64_t>(round(x)),
                  cast<int64_t>(rint(x)), cast<int64_t>(trunc(x)), cast<uint64_t>(cast<float>(n) / 2));
  };
  expect_as_on_the_host<whole>(std::vector{-2.5F, -0.5F, 0.49999997F, 1.5F, 2.5F, 2e9F}, edges<uint64_t>());
}

struct Which {
  int function;
};

constexpr auto math_at(auto x, int function) {
  const decltype(x) size = fabs(x);
  const decltype(x) results[] = {exp(-size),
                                 log(size),
                                 log2(size),
                                 log10(size),
                                 sin(x),
                                 cos(x),
                                 tan(x),
                                 atan(x),
                                 tanh(x),
                                 erf(x),
                                 pow(size, decltype(x)(1.5F)),
                                 fmod(x, decltype(x)(0.75F)),
                                 fma(x, x, x),
                                 sigmoid(x),
                                 rsqrt(size)};
  return results[function];
}

template <class T>
constexpr auto math = map<T, Which>("math", [](auto x, auto p) { return math_at(x, p.function); });

TEST_P(Arithmetic, TheMathLibraryIsAccurate) {
  const std::vector<float> in{-80, -3.5F, -0.3F, 1e-6F, 0.01F, 0.9F, 1.25F, 2, 10, 1234.5F, 1e10F};
  for (int function = 0; function < 15; ++function) {
    std::vector<float> floats = in;
    std::vector<double> doubles(in.begin(), in.end());
    kernel<math<float>>().run(floats, {function});
    if (!is_webgpu()) kernel<math<double>>().run(doubles, {function});
    for (std::size_t i = 0; i < in.size(); ++i) {
      const double wanted = math_at(double{in[i]}, function);
      EXPECT_NEAR(floats[i], wanted, std::abs(wanted) * (is_webgpu() ? 2e-5 : 1e-6))
          << "function " << function << " of " << in[i];
      EXPECT_NEAR(is_webgpu() ? wanted : doubles[i], wanted, std::abs(wanted) * 1e-14)
          << "function " << function << " of " << in[i];
    }
  }
}

enum class Mode : uint8_t { plain, doubled };
struct Nested {
  bool is_on;
  Mode mode;
  struct {
    std::int16_t table[3];
    double offset;
  } inner;
};

TEST_P(Arithmetic, ParametersMayNestAndDecideBranches) {
  static constexpr auto look_up = map<int32_t, Nested>("look_up", [](auto x, auto p) {
    auto value = at(p.inner.table, x) + p.inner.offset;
    if (p.mode == Mode::doubled) value *= 2;
    return select(p.is_on, value, x);
  });
  const auto result_for = [&](const Nested& params) {
    std::vector data{-1, 0, 1, 2, 3};
    kernel<look_up>().run(data, params);
    return data;
  };
  EXPECT_TRUE(same(result_for({true, Mode::plain, {{10, -20, 30}, 1.5}}), {1, 11, -18, 31, 1}));
  EXPECT_TRUE(same(result_for({true, Mode::doubled, {{10, -20, 30}, 1.5}}), {3, 23, -37, 63, 3}));
  EXPECT_TRUE(same(result_for({false, Mode::plain, {}}), {-1, 0, 1, 2, 3}));
}

}  // namespace
}  // namespace graphynx::test
