#pragma once

#include <graphynx/file_options.hpp>

#include "graph/source.hpp"

namespace graphynx::csv {

// What the options leave open, from the first bytes of a file. Throws PipelineError for options that cannot be.
CsvDialect guess_dialect(std::string_view head, bool is_all, const ReadOptions& options);

// The delimiter that a first line such as `sep=;` names.
std::optional<char> announced_delimiter(std::string_view head);

}  // namespace graphynx::csv
