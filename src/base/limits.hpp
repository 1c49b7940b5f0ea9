#pragma once

#include <string>

#include "base/numbers.hpp"

// What keeps a file that nobody has vetted from taking all memory, stack or time. docs/trust.md lists them.
namespace graphynx {

enum class Limit : u8 { columns, expression_depth, json_depth, yaml_depth, yaml_items, tensor_elements };

// Its variable is read at the first call. Throws PipelineError if that holds no number that is allowed.
u64 limit_of(Limit limit);
// How to raise it, for a message.
std::string limit_hint(Limit limit);

}  // namespace graphynx
