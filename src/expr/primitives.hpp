#pragma once

#include <array>
#include <span>
#include <string_view>

#include "columns/words.hpp"

namespace graphynx {

// The machine's types. Every integer, date and timestamp is an i64; f16 and bf16 are an f32.
enum class Kind : u8 { none, flag, i64, f32, f64, text };

Kind kind_of(const DType& type);

enum class Op : u8 {
#define GX_OP(name, ...) name,
#define GX_TOO(...)
#include "expr/primitives.def"
};

// One line of primitives.def.
struct Primitive {
  Op op;
  Kind result;
  std::array<Kind, 3> arguments;
  std::string_view spelling;
  Scalar (*evaluate)(const std::array<const Scalar*, 3>& arguments);

  bool is_host_only() const { return spelling.starts_with("host_"); }
};

std::span<const Primitive> primitives();
// The index in `primitives()` of one overload.
u32 find_primitive(Op op, const std::array<Kind, 3>& arguments);

}  // namespace graphynx
