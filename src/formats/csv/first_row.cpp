#include "formats/csv/first_row.hpp"

#include <algorithm>
#include <functional>

#include "core/strings.hpp"

namespace graphynx::csv {
namespace {

bool is_digit(char byte) { return byte >= '0' && byte <= '9'; }

// Such as `a-9` for `AB-1042`. Empty for a cell that could be a name.
std::string pattern_of(std::string_view text) {
  if (text.find(' ') != std::string_view::npos) return "";
  if (text.find("://") != std::string_view::npos) return "://";
  if (const std::size_t at = text.find('@'); at != 0 && text.find('.', at) != std::string_view::npos) return "@";
  if (std::ranges::count_if(text, is_digit) < 3) return "";
  std::string pattern;
  for (const char byte : to_lower(text)) {
    const char kind = is_digit(byte) ? '9' : (byte >= 'a' && byte <= 'z' ? 'a' : byte);
    if (!pattern.ends_with(kind)) pattern += kind;
  }
  return pattern;
}

// It has a code or an address wherever the rows have one.
bool has_the_codes_of_rows(const SampledRecord& record, const TableBody& body) {
  bool has_code = false;
  for (std::size_t field = 0; field < body.width() && !body.rows().empty(); ++field) {
    const std::string pattern = pattern_of((*body.rows()[0])[field]);
    const auto follows = [&](const SampledRecord* row) { return pattern_of((*row)[field]) == pattern; };
    if (is_value(body.look(field)) || pattern.empty() || !std::ranges::all_of(body.rows(), follows)) continue;
    if (!follows(&record)) return false;
    has_code = true;
  }
  return has_code;
}

// A record's cells over columns of values, but for empty ones.
struct Above {
  Above(const SampledRecord& record, const TableBody& body) {
    for (std::size_t field = 0; field < body.width(); ++field) {
      const Look look = look_of(record[field]);
      if (!is_value(body.look(field))) continue;
      ++columns;
      if (look == Look::null) ++nulls;
      if (look == body.look(field)) ++(look == Look::number ? numbers : dates_and_flags);
      if (look != Look::empty && look != Look::null && look != body.look(field)) others.push_back(record[field]);
    }
  }

  std::size_t columns = 0;
  std::size_t nulls = 0;
  std::size_t numbers = 0;
  std::size_t dates_and_flags = 0;
  std::vector<std::string_view> others;
};

FirstRow role_without_values(const Above& above) {
  if (above.others.empty()) return above.nulls != 0 ? FirstRow::data : FirstRow::either;
  const auto could_be_name = [](std::string_view text) {
    constexpr std::string_view names[] = {"error", "err", "bad", "missing", "invalid", "pending", "suppressed", "nd"};
    return !is_placeholder(text) || std::ranges::count(names, to_lower(text)) != 0 || text.starts_with('<') ||
           text.starts_with('>');
  };
  return std::ranges::any_of(above.others, could_be_name) ? FirstRow::header : FirstRow::data;
}

FirstRow role_with_numbers(const SampledRecord& record, const TableBody& body, const Above& above) {
  const std::vector<double> numbers = body.numbers_of(record);
  const auto has_digit = [](std::string_view text) { return std::ranges::any_of(text, is_digit); };
  const auto words = static_cast<std::size_t>(std::ranges::count_if(above.others, std::not_fn(has_digit)));
  if (words > above.numbers || (!numbers.empty() && body.has_foreign_numbers(record))) return FirstRow::header;
  const bool rises = std::ranges::adjacent_find(numbers, std::greater_equal()) == numbers.end();
  const bool is_labelled_apart =
      body.is_unlabelled(record) || (words != 0 && is_value(body.look(0)) && look_of(record[0]) == Look::text);
  if (is_labelled_apart && rises && (numbers.size() >= 2 || (numbers.size() == 1 && numbers[0] == 0)))
    return FirstRow::header;
  if (body.has_numbers_for_names(record)) {
    // A short series is as likely to be a row, unless it is of years.
    const bool are_years = numbers.size() >= 2 && numbers[0] >= 1800 && numbers[0] <= 2150 &&
                           (rises || std::ranges::adjacent_find(numbers, std::less_equal()) == numbers.end());
    return are_years || numbers.size() >= 5 ? FirstRow::header : FirstRow::either;
  }
  return words != 0 || body.is_unlabelled(record) || above.others.size() > above.numbers ? FirstRow::either
                                                                                         : FirstRow::data;
}

}  // namespace

FirstRow role_of_first_row(const SampledRecord& record, const TableBody& body) {
  if (std::ranges::count(body.rows(), &record) != 0) return FirstRow::header;
  if (has_the_codes_of_rows(record, body) && body.cells_of(record).words <= 1) return FirstRow::data;
  const Above above(record, body);
  if (above.columns == 0) return FirstRow::header;
  if (above.dates_and_flags != 0)
    return above.others.size() <= above.dates_and_flags + above.numbers ? FirstRow::data : FirstRow::header;
  return above.numbers == 0 ? role_without_values(above) : role_with_numbers(record, body, above);
}

}  // namespace graphynx::csv
