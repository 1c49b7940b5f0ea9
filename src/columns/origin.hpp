#pragma once

#include "base/numbers.hpp"

// Each row carries its origin out of sight: which file it is from and its record's offset there, or which aggregate
// and which group. The order of origins is input order.
namespace graphynx {

inline constexpr unsigned origin_offset_bits = 44;
inline constexpr u32 max_origin_ids = 1U << (64 - origin_offset_bits);

constexpr u64 make_origin(u32 id, u64 offset) { return u64{id} << origin_offset_bits | offset; }
constexpr u32 origin_id(u64 origin) { return static_cast<u32>(origin >> origin_offset_bits); }
constexpr u64 origin_offset(u64 origin) { return origin & ((u64{1} << origin_offset_bits) - 1); }

}  // namespace graphynx
