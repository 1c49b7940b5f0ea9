#pragma once

#include <stop_token>

#include "formats/csv/type_statistics.hpp"

namespace graphynx::csv {

// Gives the columns of the statistics' source the types that their cells suggest, and its files their styles.
void infer_types(const TypeStatistics& statistics, Source& source);

// As those of formats/sources.hpp.
std::string survey_files(Source source, const FileRange& range, unsigned threads, const std::stop_token& stop);
Source settle_types(Source source, std::span<const std::string> surveys);

// Whether a later row could change how that column is read.
bool may_change(const Source& source, const SourceColumn& column);

}  // namespace graphynx::csv
