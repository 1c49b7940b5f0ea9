#include "formats/csv/first_row.hpp"

#include <algorithm>
#include <functional>
#include <map>

#include "base/strings.hpp"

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

// Words that head columns far more often than they fill them.
bool is_usual_name(std::string_view text) {
  constexpr std::string_view names[] = {
      "id",    "name",     "key",    "index",   "label",       "code",     "date",    "time",    "year",     "month",
      "day",   "week",     "value",  "count",   "score",       "price",    "amount",  "type",    "status",   "class",
      "group", "category", "item",   "product", "sku",         "shop",     "store",   "user",    "customer", "student",
      "pupil", "employee", "person", "player",  "team",        "sample",   "subject", "country", "region",   "state",
      "city",  "title",    "text",   "word",    "description", "variable", "feature", "column",  "metric"};
  const std::string lower = to_lower(text.substr(text.find_last_of(" _") + 1));
  return text.size() <= 24 && std::ranges::count(names, lower) != 0;
}

// The first of the whole numbers that count up by one in all its cells but the first.
std::optional<int> start_of_numbering(const SampledRecord& record) {
  const std::string_view first = record[1];
  if (first.empty() || first.size() > 4 || !std::ranges::all_of(first, is_digit)) return {};
  const int start = std::stoi(std::string(first));
  for (std::size_t field = 1; field < record.cells.size(); ++field) {
    if (record[field] != std::to_string(start + static_cast<int>(field) - 1)) return {};
  }
  return start;
}

bool is_year(double number) { return number >= 1800 && number <= 2150; }

// The cell comes again below, in a column where other cells do too.
bool is_category(const SampledRecord& record, std::size_t field, const TableBody& body) {
  const std::string_view cell = record[field];
  const auto has_cell = [&](const SampledRecord& row) { return row[field] == cell; };
  if (cell.size() < 2 || std::ranges::none_of(body.records_below(record), has_cell)) return false;
  std::map<std::string_view, std::size_t> counts;
  std::size_t cells = 0;
  for (const SampledRecord& row : body.records_below(record)) {
    // The header may come again in another spelling.
    if (row[field].empty() || (row[0] == record[0] && row[1] == record[1])) continue;
    ++counts[row[field]];
    ++cells;
  }
  return counts.contains(cell) && (counts.size() < cells || is_value(body.look(field)));
}

// Among text, one category is enough. Over values, every word must be one.
bool has_categories_of_rows(const SampledRecord& record, const TableBody& body) {
  bool has_category = false;
  for (std::size_t field = 0; field < body.width() && body.width() > 1; ++field) {
    const bool is_one = is_category(record, field, body);
    if (is_value(body.look(field)) && !is_one) return false;
    has_category = has_category || is_one;
  }
  return has_category;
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

FirstRow role_without_values(const SampledRecord& record, const TableBody& body, const Above& above) {
  // pandas and R leave the index unnamed.
  if (above.columns == 1 && above.nulls == 0 && is_value(body.look(0)) && record[0].empty() &&
      record.filled + 1 == body.width())
    return FirstRow::header;
  if (above.others.empty()) return above.nulls != 0 ? FirstRow::data : FirstRow::either;
  const auto is_name = [](std::string_view text) {
    constexpr std::string_view names[] = {"error", "err", "bad", "missing", "invalid", "pending", "suppressed", "nd"};
    return !is_placeholder(text) || text.starts_with('<') || text.starts_with('>') ||
           std::ranges::count(names, to_lower(text)) != 0;
  };
  if (std::ranges::any_of(above.others, is_name)) return FirstRow::header;
  const auto could_be_name = [](std::string_view text) {
    constexpr std::string_view names[] = {"absent", "withheld", "redacted", "dnf"};
    return std::ranges::count(names, to_lower(text)) != 0;
  };
  return std::ranges::any_of(above.others, could_be_name) ? FirstRow::either : FirstRow::data;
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
    const bool are_years = numbers.size() >= 2 && is_year(numbers[0]) &&
                           (rises || std::ranges::adjacent_find(numbers, std::less_equal()) == numbers.end());
    // pandas numbers the columns that have no names, and those of a pivot table.
    const bool are_positions = numbers.size() >= 3 && numbers[1] == numbers[0] + 1 &&
                               (numbers[0] == 0 || (numbers[0] == 1 && numbers.size() >= 4));
    return are_years || are_positions || numbers.size() >= 5 ? FirstRow::header : FirstRow::either;
  }
  return words != 0 || body.is_unlabelled(record) || above.others.size() > above.numbers ? FirstRow::either
                                                                                         : FirstRow::data;
}

FirstRow role_by_kinds(const SampledRecord& record, const TableBody& body) {
  if (std::ranges::count(body.rows(), &record) != 0) return FirstRow::header;
  if (has_the_codes_of_rows(record, body) && body.cells_of(record).words <= 1) return FirstRow::data;
  const Above above(record, body);
  if (above.columns == 0) return FirstRow::header;
  if (above.dates_and_flags != 0)
    return above.others.size() <= above.dates_and_flags + above.numbers ? FirstRow::data : FirstRow::header;
  return above.numbers == 0 ? role_without_values(record, body, above) : role_with_numbers(record, body, above);
}

}  // namespace

bool has_usual_name(const SampledRecord& record, const TableBody& body) {
  const auto rows = body.records_below(record);
  for (std::size_t field = 0; field < body.width(); ++field) {
    const auto has_one = [&](const SampledRecord& row) {
      return row[field] != record[field] && is_usual_name(row[field]);
    };
    if (is_usual_name(record[field]) && 4 * std::ranges::count_if(rows, has_one) < std::ssize(rows)) return true;
  }
  return false;
}

FirstRow role_of_first_row(const SampledRecord& record, const TableBody& body) {
  const FirstRow role = role_by_kinds(record, body);
  if (role == FirstRow::data || (role == FirstRow::header && !has_categories_of_rows(record, body))) return role;
  const bool has_years = record.cells.size() > 2 && is_year(start_of_numbering(record).value_or(0));
  return has_years || has_usual_name(record, body) ? FirstRow::header : FirstRow::either;
}

bool is_name_and_numbered_columns(const SampledRecord& record, const TableBody& body) {
  const std::optional<int> start = start_of_numbering(record);
  if (!start || record.cells.size() != body.width()) return false;
  // One number is as likely to be the value of a key.
  return (is_year(*start) || (*start <= 1 && record.cells.size() > 2)) && has_usual_name(record, body);
}

}  // namespace graphynx::csv
