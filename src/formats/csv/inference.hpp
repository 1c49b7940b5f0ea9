#pragma once

#include <array>
#include <stop_token>

#include "formats/csv/record.hpp"

namespace graphynx::csv {

// Counts which types hold the cells of a source's undeclared columns.
class TypeCensus {
 public:
  explicit TypeCensus(const Source& source) : source_(source), tallies_(source.columns.size()) {}

  // Malformed records are passed over.
  void add_record(const std::vector<Cell>& cells);
  void merge(const TypeCensus& other);
  // The source's columns with their guesses.
  std::vector<SourceColumn> columns() const;

 private:
  static constexpr std::array<DType::Id, 5> candidates = {DType::boolean, DType::i64, DType::f64, DType::date,
                                                          DType::timestamp};

  // What one cell can be, as a bit for each candidate.
  struct Fit {
    // The candidates that hold it as it is spelt, and those that hold it if relied on.
    u8 exactly = 0;
    u8 loosely = 0;
    // It is spelt as an integer but does not fit i64; and it fits u64.
    bool is_huge = false;
    bool is_unsigned = false;
  };
  // How many cells were so.
  struct Tally {
    u64 values = 0;
    u64 huge_integers = 0;
    u64 unsigned_integers = 0;
    std::array<u64, candidates.size()> exactly{};
    std::array<u64, candidates.size()> loosely{};
  };

  static Fit fit_of(std::string_view text);
  static void guess(const Tally& tally, SourceColumn& column);

  const Source& source_;
  std::vector<Tally> tallies_;
  u64 records_ = 0;
};

// The source with types guessed from every row.
Source settle_types(const Source& source, unsigned threads, const std::stop_token& stop);

}  // namespace graphynx::csv
