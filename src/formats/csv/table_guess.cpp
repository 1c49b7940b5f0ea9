#include "formats/csv/table_guess.hpp"

#include <algorithm>

#include "formats/csv/dialect_guess.hpp"
#include "formats/csv/pinning.hpp"
#include "formats/csv/table_body.hpp"

namespace graphynx::csv {
namespace {

using Records = std::span<const SampledRecord>;

std::optional<TableGuess> pinned_table(std::string_view lines, bool is_all, const ReadOptions& options, char usual) {
  if (!lines.starts_with('"') || options.quote.value_or('"') != '"') return {};
  for (const char delimiter : options.delimiter ? std::string{*options.delimiter} : std::string{usual} + ",\t;|") {
    CsvDialect dialect = given_dialect(options);
    dialect.delimiter = delimiter;
    Sample sample(lines, is_all, dialect);
    // Other programs quote only the header too, and their dialects are still to be guessed.
    const auto is_foreign = [](const SampledRecord& record) {
      return record.is_unclosed || record.text.ends_with('\r');
    };
    if (!has_pinned_header(sample) || std::ranges::any_of(sample.records, is_foreign)) continue;
    sample.width = sample.records[0].cells.size();
    return TableGuess{std::move(dialect), std::move(sample), {.is_pinned = true}};
  }
  return {};
}

// A comment, or a key with a colon.
bool is_plain_preamble(const SampledRecord& record) {
  return record.is_blank() || record.has_hash() || record[0].ends_with(':') ||
         record[0].find(": ") != std::string_view::npos || record[0].find('=') != std::string_view::npos;
}

// The most records in a row that have one width, and if `by_values` also the same kinds of value in the same places.
std::size_t longest_run(Records records, bool by_values) {
  const auto same_look = [](const Cell& a, const Cell& b) { return look_of(a.content) == look_of(b.content); };
  std::size_t longest = 0;
  std::size_t run = 0;
  for (const SampledRecord* above = nullptr; const SampledRecord& record : records) {
    const bool is_row = !is_plain_preamble(record) && (by_values ? has_values(record) : record.filled > 1);
    const bool goes_on = above != nullptr && above->cells.size() == record.cells.size() &&
                         (!by_values || std::ranges::equal(above->cells, record.cells, same_look));
    run = is_row ? (goes_on ? run : 0) + 1 : 0;
    longest = std::max(longest, run);
    above = &record;
  }
  return longest;
}

// Checks a guess against the lines that it would pass over.
class Review {
 public:
  explicit Review(const TableGuess& guess)
      : guess_(guess),
        skipped_(Records(guess.sample.records).first(guess.start.record)),
        table_(Records(guess.sample.records).subspan(guess.start.record)),
        kept_(table_.size() - std::ranges::count_if(table_, &SampledRecord::is_blank)),
        has_values_(std::ranges::any_of(table_, has_values)),
        has_names_(guess.start.header_rows > 1 ||
                   (guess.start.header_rows == 1 && has_values_ && kept_ > 1 && guess.sample.agrees(table_[0]))) {}

  // The first line has no delimiter, and what is below it may as well be cells such as `nuts|bolts`.
  bool may_be_one_column(char usual) const {
    const char delimiter = guess_.dialect.delimiter;
    const SampledRecord& first = guess_.sample.records[0];
    const auto is_split = [](const SampledRecord& record) { return record.cells.size() > 1 || record.has_hash(); };
    if (guess_.sample.width == 1 || delimiter == usual || delimiter == ' ' || delimiter == '\t' || has_names_ ||
        is_plain_preamble(first) || is_split(first) || std::ranges::any_of(skipped_, is_split))
      return false;
    const auto fits = [&](const SampledRecord& record) { return record.is_blank() || guess_.sample.agrees(record); };
    if (skipped_.empty() || !std::ranges::all_of(table_, fits) || unexplained() >= kept_) return true;
    const bool has_title = first[0].find(' ') != std::string_view::npos || skipped_.size() > 1 ||
                           (delimiter == ';' && first[0].front() < 'a');
    return !has_title;
  }

  // What was taken for titles is the file's first table, or most of its only one.
  bool discards_rows() const {
    if (skipped_.empty()) return false;
    const auto is_header = [&](const SampledRecord& record) { return record.text == table_[0].text; };
    if (std::ranges::any_of(skipped_, is_header)) return true;
    const std::size_t rows = kept_ - std::min(kept_, guess_.start.header_rows);
    if (longest_run(skipped_, true) > std::max<std::size_t>(rows, 2) ||
        longest_run(skipped_, false) > std::max<std::size_t>(2 * kept_, 9))
      return true;
    if (has_names_ || (has_values_ && kept_ >= 3)) return false;
    return unexplained() > kept_ || (kept_ == 1 && !is_plain_preamble(skipped_.back()));
  }

 private:
  std::size_t unexplained() const { return skipped_.size() - std::ranges::count_if(skipped_, is_plain_preamble); }

  const TableGuess& guess_;
  Records skipped_;
  Records table_;
  std::size_t kept_;
  bool has_values_;
  bool has_names_;
};

TableGuess first_guess(std::string_view lines, bool is_all, const ReadOptions& options, char usual) {
  auto [dialect, sample] = guess_dialect(lines, is_all, options, usual);
  TableGuess guess{std::move(dialect), std::move(sample)};
  if (!std::ranges::all_of(guess.sample.records, &SampledRecord::is_blank))
    guess.start = guess_table_start(guess.sample, !options.skip);
  return guess;
}

}  // namespace

TableGuess guess_table(std::string_view lines, bool is_all, ReadOptions options, char delimiter) {
  if (std::optional<TableGuess> pinned = pinned_table(lines, is_all, options, delimiter)) return std::move(*pinned);
  TableGuess guess = first_guess(lines, is_all, options, delimiter);
  if (guess.sample.records.empty()) return guess;
  if (!options.delimiter && Review(guess).may_be_one_column(delimiter)) {
    options.delimiter = delimiter;
    guess = first_guess(lines, is_all, options, delimiter);
  }
  // The later lines then are bad rows, unless they fit.
  const char newline = guess.dialect.newline;
  for (int tries = 0; tries < 3 && !guess.sample.records.empty() && Review(guess).discards_rows(); ++tries)
    guess = first_guess(lines.substr(0, guess.sample.records[guess.start.record].offset), true, options, delimiter);
  guess.dialect.newline = newline;
  return guess;
}

}  // namespace graphynx::csv
