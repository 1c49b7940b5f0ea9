#pragma once

#include <graphynx/file_options.hpp>

#include "formats/csv/sample.hpp"

namespace graphynx::csv {

// The options, with the usual for what they leave open. Throws PipelineError for options that cannot be.
CsvDialect given_dialect(const ReadOptions& options);

// What the options leave open, from the first bytes of a file. `usual` is the delimiter if they show none.
// The sample is of those bytes in that dialect.
std::pair<CsvDialect, Sample> guess_dialect(std::string_view head, bool is_all, const ReadOptions& options, char usual);

// A tab for `.tsv`, and otherwise a comma.
char usual_delimiter_for(const std::filesystem::path& path);

// The delimiter that a first line such as `sep=;` names.
std::optional<char> announced_delimiter(std::string_view head);

}  // namespace graphynx::csv
