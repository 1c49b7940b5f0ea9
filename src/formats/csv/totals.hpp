#pragma once

#include <array>

#include "formats/csv/record.hpp"

namespace graphynx::csv {

// What a cell says of its row. `All others` and `Dim sum` are weak, and `Total` alone is plain.
enum class TotalLabel : u8 { none, weak, among_words, plain };
TotalLabel total_label_of(std::string_view text);

// Tells whether a table's last row is the total of the others, which it is shown in order.
class TotalTest {
 public:
  enum class Result : u8 { row, doubt, total };

  // `is_set_off` says that a blank line or a rule is above it. The cells must outlive the test.
  TotalTest(std::span<const Cell> last_row, bool is_set_off);

  bool has_numbers() const;
  bool is_labelled() const { return label_ != no_label; }
  bool has_label_above() const { return is_labelled() && fields_[label_].recurs; }
  // False once the rest need not be seen.
  bool add(std::span<const Cell> row);

  Result result() const;
  // If only the first rows could be seen, and all of them are `scale` times as many.
  Result estimate(double scale) const;

  // If the last row has no number. The other rows need not be seen.
  Result result_without_numbers() const;

 private:
  static constexpr std::size_t no_label = ~std::size_t{0};

  // Of a column under one decimal mark.
  struct Sum {
    std::optional<double> last;
    long double value = 0;
    double magnitude = 0;
    double least = 0;
    double most = 0;
    u64 numbers = 0;
    // The numbers that are not zero.
    u64 addends = 0;
    u64 unreadable = 0;

    void add(std::optional<double> number);
    double largest() const;
    bool equals(double total, bool may_be_rounded) const;
    bool could_grow_to_last(double scale) const;
    int evidence() const;
  };
  struct Field {
    std::string_view last;
    std::array<Sum, 2> sums;
    u64 empty = 0;
    u64 values = 0;
    bool recurs = false;
    bool has_same_size = false;
  };
  struct Findings;

  const Sum* sum_of(const Field& field) const;
  bool is_marked() const;
  Findings compare() const;
  Result result_with_label(const Findings& found) const;
  Result result_without_mark(const Findings& found) const;

  std::vector<Field> fields_;
  std::size_t label_ = no_label;
  TotalLabel label_kind_ = TotalLabel::none;
  bool is_set_off_;
  u64 rows_ = 0;
};

}  // namespace graphynx::csv
