#include "jobs/learning.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/errors.hpp"
#include "base/names.hpp"

namespace graphynx {
namespace {

constexpr double epsilon = std::numeric_limits<double>::epsilon();
constexpr double narrowest_bucket = 1e-8;

std::vector<double> inner_edges(std::span<const double> quantiles) {
  std::vector<double> edges;
  for (std::size_t i = 1; i + 1 < quantiles.size(); ++i) {
    if (quantiles[i] - quantiles[i - 1] > narrowest_bucket) edges.push_back(quantiles[i]);
  }
  return edges;
}

DataError nothing_to_learn(const std::string& column) {
  return DataError(fmt::format("{} has no values to learn from", quote(column)),
                   "leave it out of this step, or fit on more rows");
}

}  // namespace

bool Learning::is_by_category() const {
  return step_.fitting == Fitting::impute_most_frequent || step_.fitting == Fitting::codes ||
         step_.fitting == Fitting::one_hot;
}

std::vector<std::string> Learning::measures_of(const std::string& value) const {
  const auto of = [&](std::string_view function) { return fmt::format("{}({})", function, value); };
  switch (step_.fitting) {
    case Fitting::impute_mean: return {of("avg")};
    case Fitting::impute_median: return {of("median")};
    case Fitting::standardize: return {of("avg"), of("stddev_pop"), "cast(" + of("count") + " as double)"};
    case Fitting::min_max: return {of("min"), of("max")};
    default: break;
  }
  std::vector<std::string> quantiles;
  const std::size_t buckets = step_.options.buckets;
  for (std::size_t i = 0; i <= buckets; ++i)
    quantiles.push_back(
        fmt::format("quantile_avg({}, {:.17e})", value, static_cast<double>(i) / static_cast<double>(buckets)));
  return quantiles;
}

std::vector<double> Learning::values_from(std::span<const double> measures) const {
  switch (step_.fitting) {
    // A spread that is only rounding would blow new values up.
    case Fitting::standardize:
      return {measures[0], measures[1] > std::abs(measures[2] * measures[0] * epsilon) ? measures[1] : 1};
    case Fitting::min_max:
      return {measures[0], measures[1] - measures[0] < 10 * epsilon ? 1 : measures[1] - measures[0]};
    case Fitting::buckets: return inner_edges(measures);
    default: return {measures[0]};
  }
}

std::vector<Step::Action> Learning::categories_of(const Field& column) const {
  const std::string value =
      fmt::format("{}({}) as category", column.type.dtype.is_float() ? "nan_to_null" : "", quoted_name(column.name));
  std::vector<Step::Action> steps{AggregateStep{{value}, {{"n", "count(*)"}}},
                                  FilterStep{fmt::format("category is not null and n >= {}", step_.options.min_count)}};
  if (step_.fitting == Fitting::impute_most_frequent) {
    steps.insert(steps.end(), {SortStep{{"n desc", "category"}}, LimitStep{1, 0}});
    return steps;
  }
  if (step_.options.max_size)
    steps.insert(steps.end(), {SortStep{{"n desc", "category desc"}}, LimitStep{*step_.options.max_size, 0}});
  steps.emplace_back(SortStep{{"category"}});
  return steps;
}

std::vector<std::vector<Step::Action>> Learning::questions() const {
  std::vector<std::vector<Step::Action>> all;
  AggregateStep measures;
  for (const Field& column : columns_) {
    if (is_by_category()) {
      all.push_back(categories_of(column));
      continue;
    }
    for (std::string& measure : measures_of(fmt::format("nan_to_null(cast({} as double))", quoted_name(column.name))))
      measures.values.emplace_back(std::to_string(measures.values.size()), std::move(measure));
  }
  if (!is_by_category()) all.push_back({std::move(measures)});
  return all;
}

Learned Learning::conclude(const std::vector<Table>& answers) const {
  Learned learned;
  for (std::size_t index = 0; index < columns_.size(); ++index) {
    const std::string& name = columns_[index].name;
    std::vector<std::string>& texts = learned.emplace_back(name, std::vector<std::string>()).second;
    if (is_by_category()) {
      for (std::size_t row = 0; row < answers[index].rows; ++row)
        texts.push_back(format_value(answers[index].columns[0], row));
      if (texts.empty() && step_.options.min_count == 1) throw nothing_to_learn(name);
      continue;
    }
    const std::size_t count = answers[0].columns.size() / columns_.size();
    std::vector<double> measures;
    for (const Column& measure : std::span(answers[0].columns).subspan(index * count, count)) {
      if (measure.valid[0] == 0) throw nothing_to_learn(name);
      measures.push_back(measure.data_as<double>()[0]);
      if (!std::isfinite(measures.back()))
        throw DataError(fmt::format("{} has values that are infinite or too large to learn from", quote(name)),
                        "`clip` or filter them in an earlier step");
    }
    for (const double value : values_from(measures)) texts.push_back(fmt::format("{}", value));
  }
  return learned;
}

}  // namespace graphynx
