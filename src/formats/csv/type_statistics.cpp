#include "formats/csv/type_statistics.hpp"

#include "formats/csv/repeated_header.hpp"

namespace graphynx::csv {

bool has_open_spelling(const SourceColumn& column) {
  if (column.strictness != TypeStrictness::declared || column.is_zone_open) return true;
  return column.type.is_number() ? !column.given_marks : column.type.is_temporal() && column.given_order == 0;
}

void TypeStatistics::add_record(const SourceFile& file, std::string_view record, std::vector<Cell>& cells) {
  const CsvLayout& layout = *file.layout;
  if (judge_record(record, false, cells, layout) != Verdict::row || repeats_header(cells, layout)) return;
  refuse_reordered_header(cells, file);
  ++records;
  std::vector<Tally>& tallies = tallies_of(&file - source.files.data());
  for (u32 i = 0; i < tallies.size(); ++i) {
    if (!has_open_spelling(source.columns[i])) continue;
    const Cell cell = cell_of(file, i, cells);
    const bool is_folder_name = cell.is_literal;
    if (!is_null(cell, is_folder_name, layout.dialect))
      tallies[i].add(cell.content, source.columns[i].strictness,
                     is_folder_name ? Tally::Origin::folder_name : Tally::Origin::cell);
  }
}

void TypeStatistics::merge(const TypeStatistics& other) {
  records += other.records;
  for (const auto& [file, theirs] : other.by_file_) {
    std::vector<Tally>& own = tallies_of(file);
    for (std::size_t i = 0; i < own.size(); ++i) own[i].merge(theirs[i]);
  }
}

void TypeStatistics::pack(Packer& to) const {
  to.number(records);
  to.number(by_file_.size());
  for (const auto& [file, tallies] : by_file_) {
    to.number(file);
    for (const Tally& tally : tallies) tally.pack(to);
  }
}

void TypeStatistics::merge(Unpacker& packed) {
  records += packed.number();
  for (u64 left = packed.number(); left != 0; --left) {
    for (Tally& tally : tallies_of(packed.number())) tally.merge(packed);
  }
}

std::vector<Tally>& TypeStatistics::tallies_of(std::size_t file) {
  return by_file_.try_emplace(file, source.columns.size()).first->second;
}

const Tally& TypeStatistics::at(std::size_t file, std::size_t column) const {
  static const Tally none;
  const auto found = by_file_.find(file);
  return found != by_file_.end() ? found->second[column] : none;
}

Tally TypeStatistics::whole(std::size_t column) const {
  Tally all;
  for (const auto& [file, tallies] : by_file_) all.merge(tallies[column]);
  return all;
}

}  // namespace graphynx::csv
