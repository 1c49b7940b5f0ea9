#pragma once

#include "arguments.hpp"

namespace graphynx::cli {

// Does what the command line asks for. Any failure is an exception.
void execute(const Arguments& arguments);

}  // namespace graphynx::cli
