#include "support/reference_tables.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace graphynx::test::reference {
namespace {

bool number_less(const Cell& a, const Cell& b) {
  return !std::isnan(number(a)) && (std::isnan(number(b)) || number(a) < number(b));
}

double total(const std::vector<std::string>& values) {
  long double sum = 0;
  for (const std::string& value : values) sum += number(value);
  return static_cast<double>(sum);
}

bool comes_before(const Cell& a, const Cell& b, const SortKey& key) {
  if (!a || !b) return key.nulls_first ? !a && b : a && !b;
  const Cell& low = key.descending ? b : a;
  const Cell& high = key.descending ? a : b;
  return key.is_number ? number_less(low, high) : low < high;
}

}  // namespace

Sheet join(const Sheet& left, const Sheet& right, const JoinOptions& options) {
  Sheet joined{left.names};
  Names added;
  for (const std::string& name : right.names) {
    if (std::ranges::count(options.key, name) != 0) continue;
    added.push_back(name);
    joined.names.push_back(std::ranges::count(left.names, name) != 0 ? name + options.suffix : name);
  }
  const Sheet left_keys = left.select(options.key);
  const Sheet right_keys = right.select(options.key);
  const Sheet payload = right.select(added);
  std::map<Row, std::vector<Row>> matches_of;
  for (std::size_t i = 0; i < right.rows.size(); ++i) {
    if (std::ranges::count(right_keys.rows[i], null) == 0) matches_of[right_keys.rows[i]].push_back(payload.rows[i]);
  }
  for (std::size_t i = 0; i < left.rows.size(); ++i) {
    std::vector<Row> matches = matches_of[left_keys.rows[i]];
    if (matches.empty() && options.how == JoinKind::left) matches.emplace_back(added.size());
    for (const Row& match : matches) {
      Row& row = joined.rows.emplace_back(left.rows[i]);
      row.insert(row.end(), match.begin(), match.end());
    }
  }
  return joined;
}

Cell count(const std::vector<std::string>& values) { return std::to_string(values.size()); }

Cell integer_sum(const std::vector<std::string>& values) {
  long long sum = 0;
  for (const std::string& value : values) sum += std::stoll(value);
  return values.empty() ? null : std::to_string(sum);
}

Cell float_sum(const std::vector<std::string>& values) { return values.empty() ? null : spell(total(values)); }

Cell average(const std::vector<std::string>& values) {
  return values.empty() ? null : spell(total(values) / static_cast<double>(values.size()));
}

Cell smallest_number(const std::vector<std::string>& values) {
  return values.empty() ? null : std::ranges::min(values, number_less);
}
Cell largest_number(const std::vector<std::string>& values) {
  return values.empty() ? null : std::ranges::max(values, number_less);
}
Cell smallest_text(const std::vector<std::string>& values) { return values.empty() ? null : std::ranges::min(values); }
Cell largest_text(const std::vector<std::string>& values) { return values.empty() ? null : std::ranges::max(values); }

Sheet aggregate(const Sheet& input, const Names& by, const std::vector<Measure>& measures) {
  const Sheet keys = input.select(by);
  Sheet groups{by};
  std::map<Row, std::vector<std::size_t>> members;
  if (by.empty()) groups.rows.emplace_back();
  for (std::size_t i = 0; i < keys.rows.size(); ++i) {
    if (!by.empty() && !members.contains(keys.rows[i])) groups.rows.push_back(keys.rows[i]);
    members[keys.rows[i]].push_back(i);
  }
  for (const Measure& measure : measures) groups.names.push_back(measure.name);
  for (Row& group : groups.rows) {
    const std::vector<std::size_t>& rows = members[group];
    for (const Measure& measure : measures) {
      const std::size_t column = input.position(measure.column);
      std::vector<std::string> values;
      for (const std::size_t row : rows) {
        if (const Cell& cell = input.rows[row][column]) values.push_back(*cell);
      }
      group.push_back(measure.reducer(values));
    }
  }
  return groups;
}

Sheet sort(Sheet input, const std::vector<SortKey>& keys) {
  std::ranges::stable_sort(input.rows, [&](const Row& a, const Row& b) {
    for (const SortKey& key : keys) {
      const std::size_t column = input.position(key.column);
      if (comes_before(a[column], b[column], key)) return true;
      if (comes_before(b[column], a[column], key)) return false;
    }
    return false;
  });
  return input;
}

}  // namespace graphynx::test::reference
