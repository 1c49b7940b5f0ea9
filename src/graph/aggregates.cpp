#include "graph/aggregates.hpp"

#include <algorithm>
#include <cmath>

#include "base/portable.hpp"
#include "columns/decimals.hpp"
#include "expr/typing.hpp"
#include "graph/aggregate_catalog.hpp"

namespace graphynx {
namespace {

std::optional<Signature> type_count(Arguments arguments) {
  if (arguments.size() != 1) return {};
  return Signature{{arguments[0]->type}, DType::i64};
}

std::optional<Signature> type_sum(Arguments arguments) {
  if (arguments.size() != 1) return {};
  const DType& type = arguments[0]->type;
  if (!type.is_number() && type != DType::boolean) return {};
  if (type == DType::decimal) {
    const DType total = DType::make_decimal(max_decimal_digits, type.scale());
    return Signature{{total}, total};
  }
  const DType whole = type == DType::u64 ? DType::u64 : DType::i64;
  const DType total = type.is_float() ? DType::f64 : whole;
  return Signature{{total}, total};
}

std::optional<Signature> type_average(Arguments arguments) {
  std::optional<Signature> signature = type_sum(arguments);
  if (signature) signature->result = DType::f64;
  return signature;
}

std::optional<Signature> type_extreme(Arguments arguments) {
  if (arguments.size() != 1) return {};
  return Signature{{arguments[0]->type}, arguments[0]->type};
}

// A fraction, if there is one, is the second argument.
template <bool has_fraction, bool is_discrete>
std::optional<Signature> type_quantile(Arguments arguments) {
  if (arguments.size() != (has_fraction ? 2 : 1)) return {};
  if (has_fraction &&
      !(arguments[1]->exact && arguments[1]->exact->to_f64() >= 0 && arguments[1]->exact->to_f64() <= 1))
    return {};
  const DType& given = arguments[0]->type;
  if (!is_discrete && !is_measurable(given)) return {};
  DType type = !is_discrete && given.is_number() ? DType::f64 : given;
  if (!is_discrete && given == DType::date) type = local_timestamp();
  return has_fraction ? Signature{{type, DType::f64}, type} : Signature{{type}, type};
}

constexpr Typing any_value{"a value", type_extreme, Use::merge};
constexpr Typing spread{"a number", fixed<DType::f64, DType::f64>};
constexpr Typing continuous{"a number or a date, and a constant from 0 to 1", type_quantile<true, false>, Use::extreme};
constexpr Typing discrete{"a value, and a constant from 0 to 1", type_quantile<true, true>, Use::extreme};

// One with no manual is another name for the one before it.
constexpr AggregateFunction functions[] = {
    {"count",
     Reduction::count,
     {"a value or `*`", type_count, Use::match},
     {"count(x)", "Also `count(*)` and `count(distinct x)`"}},
    {"sum",
     Reduction::sum,
     {"a number", type_sum},
     {"sum(x)",
      "i64, u64, f64 or a decimal. Integers add up in 128 bits, and a total that does not fit stops the run"}},
    {"avg", Reduction::average, {"a number", type_average}, {"avg(x)", "f64"}},
    {"mean", Reduction::average, {"a number", type_average}},
    {"min", Reduction::minimum, {"a value", type_extreme, Use::extreme}, {"min(x)", "Only the host takes text"}},
    {"max", Reduction::maximum, {"a value", type_extreme, Use::extreme}, {"max(x)", "Likewise"}},
    {"variance", Reduction::variance, spread, {"variance(x)", "Of a sample, so null for one value"}},
    {"var_samp", Reduction::variance, spread},
    {"var_pop", Reduction::population_variance, spread, {"var_pop(x)"}},
    {"stddev", Reduction::deviation, spread, {"stddev(x)", "Of a sample"}},
    {"stddev_samp", Reduction::deviation, spread},
    {"stddev_pop", Reduction::population_deviation, spread, {"stddev_pop(x)"}},
    {"first",
     Reduction::first,
     any_value,
     {"first(x)", "That of the first row, even if it is null, unless written `first(x ignore nulls)`"},
     false},
    {"first_value", Reduction::first, any_value, {}, false},
    {"last", Reduction::last, any_value, {"last(x)"}, false},
    {"last_value", Reduction::last, any_value, {}, false},
    {"any_value", Reduction::first, any_value, {"any_value(x)", "The first that is not null"}},
    {"median",
     Reduction::quantile,
     {"a number or a date", type_quantile<false, false>, Use::extreme},
     {"median(x)", "f64, a timestamp or a time. Quantiles are exact, and NaN is the largest float"}},
    {"quantile_cont",
     Reduction::quantile,
     continuous,
     {"quantile_cont(x, 0.9)", "On the line between the two nearest values, as in pandas"}},
    {"quantile_disc",
     Reduction::discrete_quantile,
     discrete,
     {"quantile_disc(x, 0.9)", "The least value with that share of the values at or below it"}},
    {"quantile", Reduction::discrete_quantile, discrete},
    {"quantile_avg",
     Reduction::averaged_quantile,
     continuous,
     {"quantile_avg(x, 0.9)",
      "The same, or its mean with the next where the share is met exactly: NumPy's `averaged_inverted_cdf`"}},
};

}  // namespace

std::span<const AggregateFunction> aggregate_functions() { return functions; }

std::optional<f64> spread_of(Reduction reduction, long double squares, u64 count) {
  const bool is_sample = reduction == Reduction::variance || reduction == Reduction::deviation;
  if (count <= (is_sample ? 1U : 0U)) return {};
  const long double variance = squares / static_cast<long double>(count - (is_sample ? 1 : 0));
  if (std::isnan(variance)) return gx_nan();
  return static_cast<f64>(reduction >= Reduction::deviation ? std::sqrt(variance) : variance);
}

QuantilePlace::QuantilePlace(Reduction reduction, double fraction, u64 count) {
  const auto size = static_cast<double>(count);
  if (reduction == Reduction::quantile) {
    const double place = (size - 1) * fraction;
    low = static_cast<u64>(place);
    share = place - std::floor(place);
  } else {
    // 0.07 of 100 is meant to be 7, though it is a little more as a float.
    const double nearest = std::round(size * fraction);
    const bool is_met = std::fabs(size * fraction - nearest) <= 0x1p-51 * nearest;
    const double reached = is_met ? nearest : std::ceil(size * fraction);
    low = static_cast<u64>(std::max(reached, 1.0)) - 1;
    share = reduction == Reduction::averaged_quantile && is_met && reached >= 1 && reached < size ? 0.5 : 0;
  }
  high = low + (share != 0 ? 1 : 0);
}

u64 QuantilePlace::between(const DType& type, u64 first, u64 second) const {
  if (first == second) return first;
  if (type != DType::f64)
    return first + std::llround(static_cast<long double>(static_cast<i64>(second - first)) * share);
  const long double weight = share;
  const auto value = static_cast<f64>(gx_bits_f64(first) * (1 - weight) + gx_bits_f64(second) * weight);
  return gx_f64_bits(std::isnan(value) ? gx_nan() : value);
}

const AggregateFunction* find_aggregate(std::string_view name) {
  const auto* found = std::ranges::find(functions, name, &AggregateFunction::name);
  return found == std::end(functions) ? nullptr : found;
}

}  // namespace graphynx
