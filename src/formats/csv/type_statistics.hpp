#pragma once

#include <map>

#include "formats/csv/record.hpp"
#include "formats/csv/tally.hpp"

namespace graphynx::csv {

// Tallies the cells of each column whose type or style is open, a file at a time.
class TypeStatistics {
 public:
  explicit TypeStatistics(const Source& of) : source(of) {}

  // Records that are no rows are passed over.
  void add_record(const SourceFile& file, std::string_view record, std::vector<Cell>& cells);
  void merge(const TypeStatistics& other);
  void pack(Packer& to) const;
  void merge(Unpacker& packed);

  // By column.
  std::vector<Tally>& tallies_of(std::size_t file);
  const Tally& at(std::size_t file, std::size_t column) const;
  // Of all the files.
  Tally whole(std::size_t column) const;

  const Source& source;
  u64 records = 0;

 private:
  std::map<std::size_t, std::vector<Tally>> by_file_;
};

bool has_open_spelling(const SourceColumn& column);

}  // namespace graphynx::csv
