#pragma once

#include <graphynx/gpu/framework.hpp>
#include <optional>

#include "expr/primitives.hpp"

// The WGSL dialect of the machine.
namespace graphynx::webgpu {

std::string_view type_of(Kind kind);
// An expression in `a`, `b` and `c`. Empty if the adapter cannot compute it exactly. A model may round as it likes.
std::optional<std::string> spelling_of(const Primitive& primitive, const Features& features, bool is_in_model);
// What it is that has no spelling, for a message.
std::string_view describe_missing(const Primitive& primitive, const Features& features);

// The library files that these features allow.
std::string library_for(const Features& features);

std::string function_of(const Primitive& primitive, std::string_view name, std::string_view spelling);

}  // namespace graphynx::webgpu
