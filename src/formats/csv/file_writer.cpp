#include "formats/csv/file_writer.hpp"

#include <algorithm>
#include <utility>

#include "formats/csv/dialect_guess.hpp"
#include "formats/csv/first_lines.hpp"
#include "formats/csv/footer.hpp"
#include "formats/csv/pinning.hpp"
#include "formats/csv/subtotals.hpp"
#include "formats/csv/table_guess.hpp"
#include "formats/csv/writer.hpp"

namespace graphynx::csv {
namespace {

std::size_t size_of_records(std::string_view text, std::size_t records, const CsvDialect& dialect) {
  std::size_t size = 0;
  for (; records != 0 && size < text.size(); --records)
    size += scan_record(text.substr(size), true, dialect, nullptr).size;
  return size;
}

bool is_filled(std::string_view cell) { return !cell.empty(); }

// The start of the last record that is not a blank line. Our own quotes are always in pairs.
std::size_t last_record_of(std::string_view text) {
  bool is_quoted = false;
  std::size_t at = text.find_last_not_of('\n') + 1;
  for (; at != 0 && (is_quoted || text[at - 1] != '\n'); --at) is_quoted = is_quoted != (text[at - 1] == '"');
  return at;
}

}  // namespace

FileWriter::FileWriter(const std::vector<std::string>& names, const WriteOptions& options,
                       const std::filesystem::path& path, Sink sink)
    : path_(path),
      has_mark_(options.spreadsheet),
      judged_bytes_(options.partition_by.empty() ? least_head_bytes : 0),
      kept_bytes_(options.partition_by.empty() ? least_head_bytes : least_head_bytes / 8),
      sink_(std::move(sink)),
      header_(header_line(names, options)) {
  layout_.dialect = written_dialect(*options.delimiter);
  layout_.named_fields = layout_.fields = layout_.most_fields = static_cast<u32>(names.size());
}

void FileWriter::put(std::string_view text) const {
  const Compression compression = compression_for(path_);
  compression == Compression::none ? sink_(text) : sink_(compress_frame(compression, text));
}

bool FileWriter::is_misread(std::string_view lines, bool is_all) const {
  const char delimiter = layout_.dialect.delimiter;
  ReadOptions options;
  // Any other has to be given to the reader.
  if (delimiter == ' ' || possible_delimiters.find(delimiter) == std::string_view::npos) options.delimiter = delimiter;
  const TableGuess guess = guess_table(lines, is_all, options, usual_delimiter_for(path_));
  const CsvDialect& found = guess.dialect;
  const auto fits = [&](const SampledRecord& record) { return record.cells.size() == layout_.fields; };
  return announced_delimiter(lines) || guess.start != TableStart{.is_pinned = guess.start.is_pinned} ||
         !std::ranges::all_of(guess.sample.records, fits) || (found.delimiter != delimiter && layout_.fields > 1) ||
         found.quote != '"' || found.escape != 0 || found.trims ||
         first_subtotal(std::span(guess.sample.records).subspan(1), layout_.fields) != nullptr;
}

void FileWriter::start(bool is_all) {
  has_started_ = true;
  const CsvDialect& dialect = layout_.dialect;
  const std::size_t size = size_of_records(held_, judged_records - 1, dialect);
  first_rows_ = held_.substr(0, size);
  const std::string lines = (header_ + held_.substr(0, std::max(size, judged_bytes_)))
                                .substr(0, std::max(header_.size() + size, judged_bytes_));
  if (!header_.empty() && is_misread(lines, is_all && lines.size() == header_.size() + held_.size())) {
    header_ = requoted(header_, dialect.delimiter, is_filled);
    if (layout_.fields == 1) {
      first_rows_ = requoted(first_rows_, dialect.delimiter, [](std::string_view cell) {
        return cell.find_first_of(possible_delimiters) != std::string_view::npos;
      });
      held_.replace(0, size, first_rows_);
    }
  }
  put(std::string(has_mark_ ? byte_order_mark : "") + header_);
}

// The text follows what has been put.
bool FileWriter::ends_like_footer(std::string_view text) const {
  const std::size_t last = last_record_of(text);
  const u64 offset = bytes_put_ + last;
  if (bytes_put_ == 0 || offset <= first_rows_.size()) {
    const std::string all =
        bytes_put_ == 0 ? std::string(text) : first_rows_.substr(0, offset).append(text.substr(last));
    return find_footer({all, 0}, row_bytes_of(all), layout_, {}).lines != 0;
  }
  // The search starts after the first line end.
  const std::string tail = "\n" + std::string(text.substr(last));
  if (find_footer({tail, offset - 1}, row_bytes_of(first_rows_), layout_, {}).lines == 0) return false;
  // Sorted rows end far above where they start, so the reader also looks at the rows before the last.
  const std::string longer = last_rows_ + std::string(text);
  return !ends_in_ordinary_row({longer, bytes_put_ - last_rows_.size()}, layout_);
}

void FileWriter::count_rows(std::string_view text) {
  bytes_put_ += text.size();
  last_rows_ += text.substr(text.size() - std::min(text.size(), kept_bytes_));
  last_rows_.erase(0, last_rows_.size() - std::min(last_rows_.size(), kept_bytes_));
}

void FileWriter::put_rows(std::string_view text) {
  count_rows(text);
  if (!text.empty()) put(text);
}

void FileWriter::hold_last_row(std::string_view text) {
  const std::size_t last = last_record_of(text);
  put_rows(text.substr(0, last));
  held_ = std::string(text.substr(last));
}

void FileWriter::add(const EncodedRows& encoded) {
  constexpr std::size_t small_bytes = std::size_t{64} << 10;
  if (encoded.rows == 0) return;
  rows_ += encoded.rows;
  const bool is_compressed = compression_for(path_) != Compression::none;
  const std::string_view text = (is_compressed ? encoded.text : encoded.bytes).view();
  // Nulls of one column are blank lines, which may follow a total.
  const bool is_blank = text.find_first_not_of('\n') == std::string_view::npos;
  if (!has_started_ || (held_.size() + text.size() < small_bytes && (is_blank || !is_compressed))) {
    held_ += text;
    if (!has_started_ && (rows_ < judged_records || held_.size() <= judged_bytes_)) return;
    if (!has_started_) start(false);
    return hold_last_row(std::exchange(held_, {}));
  }
  put_rows(std::exchange(held_, {}));
  if (!is_compressed || ends_like_footer(text)) return hold_last_row(text);
  count_rows(text);
  sink_(encoded.bytes.view());
}

void FileWriter::finish() {
  if (!has_started_) start(true);
  if (ends_like_footer(held_)) {
    const std::size_t last = last_record_of(held_);
    held_ = held_.substr(0, last) + requoted(held_.substr(last), layout_.dialect.delimiter, is_filled);
  }
  put_rows(held_);
}

}  // namespace graphynx::csv
