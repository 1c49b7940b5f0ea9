#pragma once

#include "formats/csv/record.hpp"

// The first records of a file under one dialect, from which that dialect and the header are guessed.
namespace graphynx::csv {

enum class Look : u8 { empty, null, number, instant, flag, text };

constexpr bool is_value(Look look) { return look == Look::number || look == Look::instant || look == Look::flag; }
Look look_of(std::string_view text);

struct SampledRecord {
  SampledRecord(std::size_t start, std::string_view bytes, bool has_open_quote, std::vector<Cell> found);

  std::size_t offset;
  std::string_view text;
  bool is_unclosed;
  std::vector<Cell> cells;
  // The cells that are not empty, and the place after the last of them.
  std::size_t filled = 0;
  std::size_t reach = 0;
  // Of its cells however they are quoted, to compare wide records cheaply.
  std::size_t hash = 0;

  bool is_blank() const { return filled == 0 && !is_unclosed; }
  bool has_hash() const { return text.starts_with('#'); }
  // A line that is drawn under a header, or units that are all `-`.
  bool is_rule() const;
  std::string_view operator[](std::size_t field) const;
};

struct Sample {
  // A record that is cut off is left out, unless `is_all`.
  Sample(std::string_view bytes, bool is_all, const CsvDialect& dialect);

  bool agrees(const SampledRecord& record) const {
    return record.cells.size() == width && !record.is_unclosed && record.filled != 0;
  }

  std::vector<SampledRecord> records;
  // The fields of the table's records.
  std::size_t width = 1;
  bool is_parted_by_blanks;
};

}  // namespace graphynx::csv
