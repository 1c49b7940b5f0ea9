#pragma once

#include "formats/csv/sample.hpp"

namespace graphynx::csv {

// What the later records of a sample look like, and how any record compares with them.
class TableBody {
 public:
  // Of a record's cells over columns of values.
  struct Cells {
    std::size_t values = 0;
    std::size_t words = 0;
    // Such as `12 pcs` and `unknown`, which could be names but are more often dirt.
    std::size_t doubtful = 0;
    std::size_t empty = 0;
  };

  explicit TableBody(const Sample& sample);

  std::size_t width() const { return looks_.size(); }
  Look look(std::size_t field) const { return looks_[field]; }
  std::span<const SampledRecord* const> rows() const { return rows_; }
  // The first column that has anything in it, and the place after the last.
  std::size_t margin() const { return margin_; }
  std::size_t reach() const { return reach_; }
  std::string_view label_of(const SampledRecord& record) const { return record[margin_]; }

  std::span<const SampledRecord> records_below(const SampledRecord& record) const;

  Cells cells_of(const SampledRecord& record) const;
  // Whether another row has the same there.
  bool recurs(const SampledRecord& record, std::size_t field) const;
  bool is_comment(const SampledRecord& record) const;
  // But for delimiters at the end, on it or on the rows.
  bool fits(const SampledRecord& record) const;
  // A title, or a key and a value, that a spreadsheet has filled up with delimiters.
  bool is_sparse(const SampledRecord& record) const;
  // Its first cell is empty, as no row's is.
  bool is_unlabelled(const SampledRecord& record) const;
  // Its numbers over columns of numbers. Empty if one of its values is no plain number.
  std::vector<double> numbers_of(const SampledRecord& record) const;
  // None of its numbers is like those below: it is far from them, or whole where none of them is.
  bool has_foreign_numbers(const SampledRecord& record) const;
  // Years or wavelengths can be names too.
  bool has_numbers_for_names(const SampledRecord& record) const;
  bool is_data(const SampledRecord& record) const;

 private:
  Look usual_look(std::size_t field) const;
  bool is_series(const SampledRecord& record, bool only_years) const;

  const Sample& sample_;
  std::vector<const SampledRecord*> rows_;
  std::vector<Look> looks_;
  std::size_t margin_ = 0;
  std::size_t reach_ = 0;
};

// What people put where they have no value.
bool is_placeholder(std::string_view text);
bool has_values(const SampledRecord& record);

}  // namespace graphynx::csv
