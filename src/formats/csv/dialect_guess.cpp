#include "formats/csv/dialect_guess.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "base/errors.hpp"
#include "base/portable.hpp"
#include "base/strings.hpp"
#include "formats/csv/sample.hpp"
#include "io/streams.hpp"

namespace graphynx::csv {
namespace {

constexpr std::size_t none = std::string_view::npos;

// Whether every line outside quotes ends in a carriage return alone.
bool has_only_returns(std::string_view head, char quote) {
  bool is_quoted = false;
  for (const char byte : head) {
    is_quoted = is_quoted != (byte == quote);
    if (byte == '\n' && !is_quoted) return false;
  }
  return head.find('\r') + 1 < head.size() && head.find('\r') != none;
}

// A cell that holds another delimiter, a run of spaces or an end of a quoted field, was likely cut in the wrong place.
bool looks_whole(const Cell& cell, char delimiter) {
  const std::string_view text = strip_blanks(cell.content);
  if (!cell.is_quoted && text.find("  ") != none) return false;
  if (cell.is_quoted || text.find_first_of(",;\t|\"") == none) return true;
  if (text.find_first_of(";\t|") != none || text.starts_with('"') || text.ends_with('"')) return false;
  // Tabs are chosen so that fields may hold commas.
  return delimiter == '\t' || text.find(',') == text.find(", ") || look_of(text) != Look::text;
}

// Spaces are in any text, so they part fields only around columns of values, of which one is numbers.
bool has_numbers_between_spaces(const Sample& sample) {
  std::vector<std::size_t> values(sample.width);
  std::size_t numbers = 0;
  std::size_t rows = 0;
  bool is_lined_up = false;
  bool has_fractions = false;
  // From the end, since a description may stand above.
  for (std::size_t seen = 0; const SampledRecord& record : std::views::reverse(sample.records)) {
    if (rows == 40 || (rows == 0 && 2 * seen++ > sample.records.size())) break;
    if (!sample.agrees(record) || record[0].ends_with(':') || look_of(without_line_end(record.text)) == Look::instant)
      continue;
    ++rows;
    is_lined_up = is_lined_up || record.text.find("  ") != none || record.text.find('\t') != none;
    for (std::size_t field = 0; field < sample.width; ++field) {
      const Look look = look_of(record[field]);
      values[field] += is_value(look) || look == Look::null || record.cells[field].is_quoted ? 1 : 0;
      numbers += look == Look::number ? 1 : 0;
      has_fractions = has_fractions || (look == Look::number && record[field].find_first_of(".,") != none);
    }
  }
  // The header has none.
  const auto is_full = [&](std::size_t count) { return count != 0 && 10 * (count + 2) >= 9 * rows; };
  const auto columns = rows >= 2 && is_full(numbers) ? std::ranges::count_if(values, is_full) : 0;
  const auto first = std::ranges::find_if(
      sample.records, [](const SampledRecord& record) { return !record.is_blank() && !record.has_hash(); });
  const bool has_header = first != sample.records.end() && sample.agrees(*first);
  // One word over whole numbers may as well be a column of telephone numbers.
  if (columns >= 2)
    return first == sample.records.end() || has_header || is_lined_up || has_fractions || sample.width > 3 ||
           first->cells.size() > 1;
  return columns == 1 && has_header && (is_lined_up || has_fractions);
}

// From 0 to 1: how much of the sample is one table of whole cells, that starts at its top.
double merit_of(const Sample& sample, const CsvDialect& dialect) {
  if (sample.width == 1 || (dialect.delimiter == ' ' && !has_numbers_between_spaces(sample))) return 0;
  double lines = 0;
  double agreeing = 0;
  double cells = 0;
  double whole = 0;
  bool starts_at_top = false;
  std::size_t reach = 0;
  for (const SampledRecord& record : sample.records) reach = std::max(reach, sample.agrees(record) ? record.reach : 0);
  for (const SampledRecord& record : sample.records) {
    if (strip_blanks(without_line_end(record.text)).empty() || (record.has_hash() && !sample.agrees(record))) continue;
    const bool agrees = record.cells.size() == sample.width && !record.is_unclosed;
    // A header may lack the delimiter that ends the other lines, or have it alone.
    if (lines++ == 0)
      starts_at_top =
          record.reach > 1 && record.reach <= sample.width && record.cells.size() >= std::max(reach, sample.width - 1);
    agreeing += agrees ? 1 : 0;
    if (!agrees || agreeing > 40) continue;
    cells += static_cast<double>(record.filled);
    whole += static_cast<double>(record.filled - std::ranges::count_if(record.cells, [&](const Cell& cell) {
                                   return !looks_whole(cell, dialect.delimiter);
                                 }));
  }
  return agreeing / lines * (0.5 + 0.5 * whole / std::max(cells, 1.0)) * (starts_at_top ? 1 : 0.7) *
         (dialect.delimiter == ' ' ? 0.8 : 1);
}

// One column of numbers with decimal commas has no delimiter at all.
bool is_column_of_decimals(const Sample& sample) {
  const auto is_number = [](const SampledRecord& record) {
    return record.is_blank() || look_of(without_line_end(record.text)) == Look::number;
  };
  return sample.width == 2 && sample.records[0].cells.size() == 1 && !sample.records[0].has_hash() &&
         std::all_of(sample.records.begin() + 1, sample.records.end(), is_number) && !sample.records[1].is_blank();
}

class DialectGuess {
 public:
  DialectGuess(std::string_view head, bool is_all, const ReadOptions& options)
      : head_(head), is_all_(is_all), options_(options), best_(given_dialect(options)) {
    if (has_only_returns(head, best_.quote)) best_.newline = '\r';
  }

  std::pair<CsvDialect, Sample> run(char usual) && {
    if (options_.delimiter) {
      try_delimiter(*options_.delimiter, options_.trim == true);
    } else {
      best_.delimiter = usual;
      // Of equals, the first wins.
      for (const char delimiter : {'\t', ';', ',', '|'}) try_delimiter(delimiter, options_.trim == true);
      if (merit_ < 0.8) try_delimiter(' ', options_.trim != false);
      if (merit_ < 0.35 && options_.trim != true) try_delimiter(' ', false);
      if (best_.delimiter == ',' && is_column_of_decimals(best_sample())) best_.delimiter = ';';
    }
    const Sample& sample = best_sample();
    if (!options_.trim && best_.delimiter != ' ') best_.trims = best_.trims || is_padded(sample);
    if (!options_.quote && has_single_quotes(sample)) best_.quote = '\'';
    if (sample.width == 1 && may_lack_quoting(best_.delimiter) && !options_.quote) best_.unquoted_fields = 1;
    if (best_.unquoted_fields != 0) settle_quoting(sample);
    // A first column may hold `#1` or `#fff`, and then a damaged row must not pass for a comment.
    const auto is_row_with_hash = [&](const SampledRecord& record) {
      return record.has_hash() && sample.agrees(record) && record[0].size() > 1 && record[0][1] != ' ' &&
             record[0][1] != '#';
    };
    if (best_.is_comment_guessed && std::ranges::count_if(sample.records, is_row_with_hash) > 1) best_.comment = 0;
    return {best_, std::move(best_sample())};
  }

 private:
  Sample sample_of(const CsvDialect& dialect) const { return {head_, is_all_, dialect}; }
  Sample& best_sample() {
    if (!kept_ || kept_->first != best_) kept_.emplace(best_, sample_of(best_));
    return kept_->second;
  }
  bool has(std::string_view bytes) const { return head_.find(bytes) != none; }

  void try_delimiter(char delimiter, bool trims) {
    CsvDialect trial = given_dialect(options_);
    if (!has({&delimiter, 1}) || delimiter == trial.quote || delimiter == trial.escape) return;
    trial.newline = best_.newline;
    trial.delimiter = delimiter;
    trial.trims = trims;
    if (!options_.quote && may_lack_quoting(delimiter)) {
      CsvDialect unquoted = trial;
      unquoted.quote = CsvDialect::no_quote;
      if (const std::size_t width = sample_of(unquoted).width; width > 1)
        trial.unquoted_fields = static_cast<u32>(width);
    }
    std::vector<CsvDialect> trials{trial};
    // Each of these doubles the trials, and the plainer of equals wins.
    const auto vary = [&](const auto& change) {
      for (const CsvDialect& plainer : std::vector(trials)) change(trials.emplace_back(plainer));
    };
    if (!options_.trim && delimiter != ' ' && has(std::string{delimiter, ' ', trial.quote}))
      vary([](CsvDialect& dialect) { dialect.trims = true; });
    if (!options_.quote && has(std::string{delimiter, '\''})) vary([](CsvDialect& dialect) { dialect.quote = '\''; });
    if (!options_.escape && (has(std::string{'\\', trial.quote}) || has("\\'") || has(std::string{'\\', delimiter})))
      vary([](CsvDialect& dialect) { dialect.escape = '\\'; });
    for (const CsvDialect& dialect : trials) {
      Sample sample = sample_of(dialect);
      const double merit =
          dialect.quote == trial.quote || has_single_quotes(sample, true) ? merit_of(sample, dialect) : 0;
      if (merit <= merit_) continue;
      merit_ = merit;
      best_ = dialect;
      kept_.emplace(dialect, std::move(sample));
    }
  }

  // Until the cells show whether their writer quotes, each record speaks for itself.
  void settle_quoting(const Sample& sample) {
    std::size_t strays = 0;
    std::size_t wrapped = 0;
    bool is_needed = false;
    const std::string marks{best_.delimiter, best_.quote, '\n'};
    for (const SampledRecord& record : sample.records) {
      for (const Cell& cell : sample.agrees(record) ? std::span(record.cells) : std::span<const Cell>()) {
        strays += !cell.is_quoted && cell.content.starts_with(best_.quote) ? 1 : 0;
        wrapped += cell.is_quoted ? 1 : 0;
        is_needed = is_needed || (cell.is_quoted && cell.content.find_first_of(marks) != none);
      }
    }
    const bool lacks_quoting = !is_needed && strays >= 2 && strays > wrapped;
    if (lacks_quoting) best_.quote = CsvDialect::no_quote;
    const bool quotes = (is_needed || wrapped >= sample.records.size()) && wrapped > 2 * strays;
    if (lacks_quoting || quotes || best_.unquoted_fields != sample.width) best_.unquoted_fields = 0;
  }

  // Whether a blank follows each delimiter, as when a person types a table or a program lines it up.
  static bool is_padded(const Sample& sample) {
    std::size_t padded = 0;
    std::size_t bare = 0;
    for (const SampledRecord& record : sample.records) {
      for (std::size_t field = 1; sample.agrees(record) && field < sample.width; ++field) {
        const Cell& cell = record.cells[field];
        if (!cell.content.empty()) ++(!cell.is_quoted && cell.content[0] == ' ' ? padded : bare);
      }
    }
    // The header may have none.
    return padded > 20 * (bare - std::min(bare, sample.width - 1)) && padded >= bare;
  }

  // Whether a whole column, or the header, stands in single quotes.
  static bool has_single_quotes(const Sample& sample, bool is_the_quote = false) {
    const auto is_wrapped = [&](const Cell& cell) {
      return is_the_quote ? cell.is_quoted
                          : !cell.is_quoted && cell.content.size() >= 2 && cell.content.starts_with('\'') &&
                                cell.content.ends_with('\'');
    };
    std::size_t wrapped = 0;
    std::size_t rows = 0;
    for (const SampledRecord& record : sample.records) {
      if (!sample.agrees(record)) continue;
      if (std::ranges::any_of(record.cells, [&](const Cell& cell) {
            return is_the_quote ? !cell.is_quoted && cell.content.starts_with('"') : cell.is_quoted;
          }))
        return false;
      if (rows++ == 0 && std::ranges::all_of(record.cells, is_wrapped)) return true;
      wrapped += std::ranges::any_of(record.cells, is_wrapped) ? 1 : 0;
    }
    // With few, each must be needed to keep a delimiter in its field, which the merit tells.
    return is_the_quote ? wrapped != 0 : wrapped >= 2 && wrapped + 1 >= rows;
  }

  std::string_view head_;
  bool is_all_;
  const ReadOptions& options_;
  CsvDialect best_;
  double merit_ = 0;
  std::optional<std::pair<CsvDialect, Sample>> kept_;
};

}  // namespace

CsvDialect given_dialect(const ReadOptions& options) {
  if (options.max_record_bytes < 256 || options.max_record_bytes > GX_MAX_TEXT_SIZE)
    throw PipelineError("`max_record_bytes` must be at least 256 and under 256 MiB");
  CsvDialect dialect{.delimiter = options.delimiter.value_or(','),
                     .quote = options.quote == '\0' ? CsvDialect::no_quote : options.quote.value_or('"'),
                     .escape = options.escape == options.quote.value_or('"') ? '\0' : options.escape.value_or(0),
                     .comment = options.comment.value_or('#'),
                     .is_comment_guessed = !options.comment,
                     .trims = options.trim.value_or(false),
                     .max_record_bytes = options.max_record_bytes,
                     .nulls = options.nulls};
  std::string taken = "\r\n";
  const auto require = [&](std::optional<char> given, char mark, const char* role) {
    if (given && (static_cast<signed char>(*given) < 0 || (mark != 0 && taken.find(mark) != none)))
      throw PipelineError(fmt::format("{} cannot be {}", quote({&mark, 1}), role),
                          "use an ASCII character that is no line end, and has no other role");
    if (given || mark == dialect.quote) taken += mark;
  };
  require(options.quote, dialect.quote, "the quote");
  require(options.delimiter == '\0' ? '\x80' : options.delimiter, dialect.delimiter, "a delimiter");
  require(options.escape, dialect.escape, "the escape");
  require(options.comment, dialect.comment, "the start of a comment");
  return dialect;
}

std::pair<CsvDialect, Sample> guess_dialect(std::string_view head, bool is_all, const ReadOptions& options,
                                            char usual) {
  return DialectGuess(head, is_all, options).run(usual);
}

char usual_delimiter_for(const std::filesystem::path& path) {
  const std::filesystem::path name = compression_for(path) == Compression::none ? path : path.stem();
  return to_lower(name.extension().string()) == ".tsv" ? '\t' : ',';
}

std::optional<char> announced_delimiter(std::string_view head) {
  if (head.starts_with('"')) head.remove_prefix(1);
  if (head.size() < 6 || to_lower(head.substr(0, 4)) != "sep=" || static_cast<signed char>(head[4]) <= 0 ||
      std::string_view("\"\r\n").find(head[4]) != none)
    return {};
  const std::size_t end = head.find_first_not_of(std::string{'"', head[4]}, 5);
  return end != none && (head[end] == '\r' || head[end] == '\n') ? std::optional(head[4]) : std::nullopt;
}

}  // namespace graphynx::csv
