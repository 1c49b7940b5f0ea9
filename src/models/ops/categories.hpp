#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/numbers.hpp"

namespace graphynx {

// One of the values that a feature had in training.
struct Category {
  enum class Kind : u8 { text, number, boolean };

  // A bool is 0 or 1.
  std::string spelling;
  Kind kind = Kind::text;

  auto operator<=>(const Category&) const = default;
};

using Categories = std::vector<Category>;

// The categories of a data frame's column. The model takes a value's place among them, which is its code.
struct CategoryList {
  enum class Flaw : u8 { none, not_stored, cut_short };

  // If the list is cut short, its count is right, and its names, end to end, are how the true names begin.
  Categories categories;
  // The feature that it belongs to. Unless the file names that, this holds only if training was not told which features
  // are categorical. The lists of a model are in the order of their features.
  std::optional<std::size_t> feature = {};
  bool is_placed = false;
  Flaw flaw = Flaw::none;
};

}  // namespace graphynx
