#pragma once

#include "formats/csv/type_statistics.hpp"

// Finds the decimal mark, or the order of day and month, of one column in each file.
//
// A file speaks for itself: first the column's own cells, and then its neighbours. If those cannot tell, it follows the
// other files that have its delimiter, and then the training data of a fit. If cells with two readings are still left
// in doubt, the column is ambiguous.
namespace graphynx::csv {

struct FileStyle {
  CellStyle style;
  // The file has told this itself, so others may follow it.
  bool is_own = false;
  // Its cells with commas may be lists, so they are numbers only if the graph says so.
  bool may_be_lists = false;
  // Why some of its cells have two readings, if they do.
  std::string doubt = {};
};

// Both take the columns that are mostly of their kind, and give a style for each file.
class MarkChooser {
 public:
  MarkChooser(const TypeStatistics& statistics, std::span<const u32> columns);
  std::vector<FileStyle> choose(u32 column) const;

 private:
  // What all the columns of one file show.
  struct Evidence {
    u32 point_columns = 0;
    u32 comma_columns = 0;
    // More than one dirty row could account for.
    bool has_many_commas = false;
    bool has_sure_commas = false;
    // From how the cells with two readings are spread.
    std::optional<Marks> likely;
  };

  FileStyle own_style(std::size_t file, u32 column) const;

  const TypeStatistics& statistics_;
  std::vector<Evidence> files_;
  std::map<std::string, char> fitted_;
};

class OrderChooser {
 public:
  OrderChooser(const TypeStatistics& statistics, std::span<const u32> columns);
  std::vector<FileStyle> choose(u32 column) const;

 private:
  const TypeStatistics& statistics_;
  // By file and by the mark within dates, the order that its columns agree on, or 0.
  std::map<std::pair<std::size_t, char>, u8> orders_;
  std::map<std::string, DateOrder> fitted_;
};

// Folder names and formats other than CSV count as parted by commas.
inline char delimiter_around(const Source& source, std::size_t file, u32 column) {
  const CsvLayout& layout = *source.files[file].layout;
  return layout.positions[column] == CsvLayout::absent ? ',' : layout.dialect.delimiter;
}

// A few cells may be dirt, so a later cell of another style makes the run look again.
inline constexpr u64 cells_to_be_sure = 20;
// With more cells of another style than one in this many, no cell that fits both can be trusted.
inline constexpr u64 dirt_ratio = 50;

}  // namespace graphynx::csv
