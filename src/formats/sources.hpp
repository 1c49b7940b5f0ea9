#pragma once

#include <stop_token>

#include "graph/steps.hpp"

// What a read step reads, whatever its format.
namespace graphynx {

// Finds the files, and their format, columns and likely types.
Source sniff_source(const ReadStep& step, const std::stop_token& stop);
// For a source that is not settled: all that was guessed from a sample is guessed from every row.
Source settle_source(Source source, unsigned threads, const std::stop_token& stop);
// The same in two steps, so that each range of its files can be read by another process.
std::string survey_files(const Source& source, const FileRange& range, unsigned threads, const std::stop_token& stop);
Source settle_source(Source source, std::span<const std::string> surveys);
// Whether a later row could change how that column is read.
bool may_change(const Source& source, const SourceColumn& column);

}  // namespace graphynx
