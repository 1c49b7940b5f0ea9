#pragma once

#include <graphynx/kernel.hpp>

// Bodies that cannot be traced, and which the build compiles ahead of time.
namespace graphynx::test {

GRAPHYNX_FN inline unsigned euclid(unsigned a, unsigned b) {
  while (b != 0) {
    const unsigned rest = a % b;
    a = b;
    b = rest;
  }
  return a;
}
constexpr auto common_divisor =
    reduce<unsigned>("common_divisor", 0, [] GRAPHYNX_FN(unsigned a, unsigned b) { return euclid(a, b); });

struct Newton {
  int rounds;
  bool negate;
};
constexpr auto newton_root = map<double, Newton>("newton_root", [] GRAPHYNX_FN(double x, const Newton& p) {
  if (x == 0) return x;
  double root = gx::exp(gx::log(x) / 3);
  for (int round = 0; round < p.rounds; ++round) root = (root + x / root) / 2;
  return p.negate ? -root : root;
});

}  // namespace graphynx::test

GRAPHYNX_EMIT(gx::test::common_divisor);
GRAPHYNX_EMIT(gx::scan(gx::test::common_divisor));
GRAPHYNX_EMIT(gx::test::newton_root);
