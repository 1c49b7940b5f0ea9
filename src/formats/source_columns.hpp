#pragma once

#include "formats/csv/type_statistics.hpp"

// What all formats do alike once their columns are named.
namespace graphynx {

// Adds the keys of the files' folders to the names, and gives each file its values. A column that a file holds
// itself is taken from there.
void add_folder_columns(std::vector<SourceFile>& files, std::vector<std::string>& names);
// All of them are known, so they need no sample.
void count_folder_values(csv::TypeStatistics& statistics);

void add_fixed_names(std::vector<std::string>& names, const ReadOptions& options);
// With what the options say of each. The rest are text, and open to guesses. Fixed columns that are not among the
// names come last, and cannot be read.
std::vector<SourceColumn> declare_columns(std::vector<std::string> names, const ReadOptions& options);
// Adds the options that would read the column's numbers or dates in the way that was found.
void add_spelling(const SourceColumn& column, ReadOptions& options);
// What a fit keeps of how its training data was spelt.
Spelling spelling_of(const Source& source);
// The first release's fits wrote that as `decimal` and `date_order`, where it would overrule what a new file shows.
void migrate_fitted_spelling(ReadOptions& options);
// For a format that has no dialect, where numbers in text have the marks that they had in training.
void follow_fitted_marks(ReadOptions& options);

// For a format other than CSV.
std::shared_ptr<const CsvLayout> plain_layout(const Source& source, std::vector<u32> positions);

}  // namespace graphynx
