#pragma once

#include <graphynx/types.hpp>

#include "columns/packing.hpp"
#include "columns/value_text.hpp"

namespace graphynx::csv {

// One way to read a cell: a type, and for a number its Marks or for a date its GX_ORDER.
struct Reading {
  DType::Id type;
  u8 style = 0;

  u16 bit() const;
};

// What a cell may be. Cells that are alike in all this are counted together.
struct Fit {
  enum Trait : u16 {
    // It is spelt as an integer but does not fit i64; and it fits u64.
    is_huge = 1 << 0,
    is_unsigned = 1 << 1,
    // It is a number either way, as `1.234` and `1,234` are.
    has_loose_point = 1 << 2,
    has_loose_comma = 1 << 3,
    // Such a number ends in 0, which a fraction seldom does beside whole numbers.
    ends_in_zero = 1 << 4,
    // `1,2` or `101,102`.
    may_be_list = 1 << 5,
    // `12e3`, which is a number only beside fractions.
    has_bare_exponent = 1 << 6,
    // Only a float is spelt so.
    is_fraction = 1 << 7,
    // A currency, a percent sign, brackets or a minus at the end.
    has_symbols = 1 << 8,
    // A plain cast from text cannot read it.
    is_local = 1 << 9,
    // `-`, `?` or `#DIV/0!`, which says nothing of its column's type.
    is_placeholder = 1 << 10,
    // A timestamp that is more than a date has one of these.
    has_zone = 1 << 11,
    lacks_zone = 1 << 12,
    has_nanoseconds = 1 << 13,
    // It has its value's order among texts of its length.
    sorts_as_text = 1 << 14,
  };

  bool has(Trait trait) const { return (traits & trait) != 0; }
  bool fits(Reading reading) const { return (loosely & reading.bit()) != 0; }
  bool operator==(const Fit&) const = default;

  // A bit for each reading that holds a cell as it is spelt, and for each that holds it if it is relied on or declared.
  u16 exactly = 0;
  u16 loosely = 0;
  u16 traits = 0;
  // Between the parts of a date that needs an order.
  char date_mark = 0;
  // See `unit_of`.
  u32 unit = 0;
};

// How many cells of one column in one file fit each reading.
class Tally {
 public:
  enum class Origin : u8 {
    cell,
    // It is a number however it is spelt.
    json_number,
    // It must be written back as it is, or the folder would get another name.
    folder_name,
  };

  void add(std::string_view text, TypeStrictness strictness, Origin origin = Origin::cell);
  void merge(const Tally& other);
  void pack(Packer& to) const;
  void merge(Unpacker& packed);

  template <class Test>
  u64 count(const Test& test) const {
    u64 total = 0;
    for (const auto& [fit, cells] : counts_) total += test(fit) ? cells : 0;
    return total;
  }
  u64 values() const;
  u64 loosely(Reading reading) const;
  u64 with(Fit::Trait trait) const;
  // Those that fit the one and not the other.
  u64 only(Reading reading, Reading other) const;
  // Whether so many are at least half of the cells that are no placeholders.
  bool is_most(u64 cells) const;

  const std::vector<std::pair<Fit, u64>>& counts() const { return counts_; }
  // Of the cells that fit any reading or sort as text.
  bool has_one_width() const { return least_width_ >= most_width_; }

  // Of dates such as `15/03/24`, whose year may be first or last: a bit for each first part, and for each last part.
  u32 first_parts = 0;
  u32 last_parts = 0;

 private:
  void add(Fit fit, u64 cells);

  // A column has few kinds of cell.
  std::vector<std::pair<Fit, u64>> counts_;
  u32 least_width_ = ~u32{0};
  u32 most_width_ = 0;
};

}  // namespace graphynx::csv
