#pragma once

#include "expr/catalog.hpp"

// The functions that take many rows: in a group, or in a window.
namespace graphynx {

enum class Reduction : u8 {
  count,
  sum,
  average,
  minimum,
  maximum,
  variance,
  population_variance,
  deviation,
  population_deviation,
  first,
  last,
  // Of a group's last row, as a number that grows with it.
  last_position,
  // Between two values; one of the values; and that, or the mean of two where it falls just between them.
  quantile,
  discrete_quantile,
  averaged_quantile,
  // These take two values from each row, and are for groups only.
  covariance,
  population_covariance,
  correlation,
  at_minimum,
  at_maximum,
  // These are for windows only.
  row_number,
  rank,
  dense_rank,
};

constexpr bool is_spread(Reduction reduction) {
  return reduction >= Reduction::variance && reduction <= Reduction::population_deviation;
}
constexpr bool is_pick(Reduction reduction) {
  return reduction >= Reduction::first && reduction <= Reduction::last_position;
}
constexpr bool is_quantile(Reduction reduction) {
  return reduction >= Reduction::quantile && reduction <= Reduction::averaged_quantile;
}
constexpr bool takes_pairs(Reduction reduction) {
  return reduction > Reduction::averaged_quantile && reduction < Reduction::row_number;
}
constexpr bool is_ranking(Reduction reduction) { return reduction >= Reduction::row_number; }

// From the sum of the squared distances from the mean. Empty if there are too few values.
std::optional<f64> spread_of(Reduction reduction, long double squares, u64 count);

// The places, from 0, of the sorted values that a quantile lies between, and how far it is from the first.
struct QuantilePlace {
  QuantilePlace(Reduction reduction, double fraction, u64 count);
  // Of two words of f64 or timestamp.
  u64 between(const DType& type, u64 first, u64 second) const;

  u64 low = 0;
  u64 high = 0;
  double share = 0;
};

}  // namespace graphynx
