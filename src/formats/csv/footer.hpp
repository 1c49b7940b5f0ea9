#pragma once

#include <functional>

#include "formats/csv/record.hpp"

// A total and footnotes below a table are no rows of it.
namespace graphynx::csv {

// The last bytes of a table's records, which may start inside one.
struct Tail {
  std::string_view bytes;
  // From the first row.
  u64 offset;
  // For messages.
  std::string file_name = {};
};

// How much of its end is looked at.
std::size_t tail_bytes_for(const CsvLayout& layout);

// Appends the next bytes, from the first row on. False if there are no more, which for a pipe may be before the end.
using RowBytes = std::function<bool(std::string&)>;
RowBytes row_bytes_of(std::string_view rows);

// The rows are only read for as long as the last could be their total. The footer's offset is from the first row.
CsvFooter find_footer(const Tail& tail, const RowBytes& rows, const CsvLayout& layout, std::optional<bool> keeps_total);

// The rows just above the last show that it is no total, whatever came before them.
bool ends_in_ordinary_row(const Tail& tail, const CsvLayout& layout);

[[noreturn]] void refuse_doubtful_total(const SourceFile& file, const CsvFooter& footer, u64 footer_line);

}  // namespace graphynx::csv
