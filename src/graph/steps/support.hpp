#pragma once

#include <fmt/format.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/strings.hpp"
#include "expr/typing.hpp"
#include "graph/builder.hpp"
#include "graph/node_kind.hpp"
#include "graph/options/file_options.hpp"
#include "graph/step_binder.hpp"
#include "graph/step_kind.hpp"

// What the file of every step uses.
namespace graphynx {

using TextLines = std::vector<std::string>;
using NodeExecution = NodeTraits::Execution;
using NodeRows = NodeTraits::Rows;
using InParts = NodeTraits::InParts;

}  // namespace graphynx
