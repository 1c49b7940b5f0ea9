#pragma once

#include "formats/csv/census.hpp"

// What all formats do alike once their columns are named.
namespace graphynx {

// Adds the keys of the files' folders to the names, and gives each file its values. A column that the files hold
// themselves is taken from them.
void add_folder_columns(std::vector<SourceFile>& files, std::vector<std::string>& names);
// All of them are known, so they need no sample.
void count_folder_values(csv::Census& census);

// With what the options say of each. The rest are text, and open to guesses.
std::vector<SourceColumn> declare_columns(const std::vector<std::string>& names, const ReadOptions& options);

// For a format other than CSV.
std::shared_ptr<const CsvLayout> plain_layout(const Source& source, std::vector<u32> positions);

}  // namespace graphynx
