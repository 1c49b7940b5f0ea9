#pragma once

#include <cstdint>
#include <graphynx/types.hpp>
#include <vector>

/// What a generic body did to its arguments. Nothing here is for users to call.
namespace graphynx::detail {

/// Compiled programs hold these numbers, so new ones go last.
enum class TapeOp : std::uint8_t {
  // clang-format off
  input, constant, convert, select,
  negate, add, subtract, multiply, divide, remainder,
  bit_not, bit_and, bit_or, bit_xor, shift_left, shift_right,
  equal, less, at_most,
  fabs, floor, ceil, trunc, round, rint, sqrt, exp, log, log2, log10, sin, cos, tan, atan, tanh, erf, pow, fmod, fma,
  // clang-format on
};

/// The two elements and their index, and the two sides of a fold.
enum class TapeInput : std::uint8_t { a, b, index, left, right };

struct TapeNode {
  TapeOp op;
  DType::Id type;
  /// Earlier nodes; or in `a` the `TapeInput`, or the place in `constants`.
  std::uint32_t a = 0;
  std::uint32_t b = 0;
  std::uint32_t c = 0;

  bool operator==(const TapeNode&) const = default;
};

/// The host's values stand apart from the nodes, which alone decide what is compiled.
struct Tape {
  std::vector<TapeNode> nodes;
  /// The bytes of each, in the low end of a word.
  std::vector<std::uint64_t> constants;
  /// The nodes of the results. Only a fold has the last two.
  std::uint32_t element = 0;
  std::uint32_t combined = 0;
  std::uint32_t identity = 0;
};

/// Each thread has one tape, whose memory is reused.
GRAPHYNX_API Tape& start_tape();
GRAPHYNX_API std::uint32_t record(const TapeNode& node);
GRAPHYNX_API std::uint32_t record_constant(DType::Id type, std::uint64_t word);

}  // namespace graphynx::detail
