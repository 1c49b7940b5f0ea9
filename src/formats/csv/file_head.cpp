#include "formats/csv/file_head.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/errors.hpp"
#include "base/strings.hpp"
#include "formats/csv/framer.hpp"
#include "formats/source_bytes.hpp"

namespace graphynx::csv {
namespace {

// A pipe gets no second chance.
constexpr std::size_t piped_sample_bytes = std::size_t{16} << 20;

}  // namespace

FileHead::FileHead(SourceFile& file, const ReadOptions& options)
    : file_(file), stream_(std::move(*open_stream(file))), is_pipe_(file.pipe != nullptr) {
  is_all_ = !stream_.append_to(bytes_, is_pipe_ ? piped_sample_bytes : sample_bytes);
  choose_encoding(options);
  if (bytes_.starts_with(byte_order_mark)) at_ = 3;
}

void FileHead::choose_encoding(const ReadOptions& options) {
  const std::string given = to_lower(options.encoding.value_or(""));
  if (!options.encoding || given == "utf-16" || given == "utf-32") file_.encoding = wide_encoding_of(bytes_);
  if (options.encoding && file_.encoding.empty() && given != "utf-8" && given != "utf8")
    file_.encoding = given.empty() ? "?" : given;
  if (!options.encoding && file_.encoding.empty() && !bytes_.starts_with(byte_order_mark)) {
    ByteCounts statistics;
    // The sample may end inside a character.
    statistics.add(std::string_view(bytes_).substr(0, is_all_ ? bytes_.size() : bytes_.find_last_of("\r\n") + 1));
    file_.encoding = statistics.encoding(file_.name());
    file_.is_encoding_open = statistics.is_ascii() && !is_all_ && !is_pipe_;
  }
  if (file_.encoding.empty()) return;
  const std::size_t size = bytes_.size();
  stream_.unread(std::exchange(bytes_, {}));
  stream_.decode_from(file_.encoding);
  is_all_ = !stream_.append_to(bytes_, is_all_ ? 4 * size + 1 : size);
}

bool FileHead::grow() {
  if (is_all_) return false;
  is_all_ = !stream_.append_to(bytes_, bytes_.size());
  return true;
}

void FileHead::advance(std::size_t bytes) {
  const std::string_view passed = rest().substr(0, bytes);
  const std::size_t feeds = count_byte(passed, '\n');
  line_ += feeds != 0 && !passed.ends_with('\r') ? feeds : count_byte(passed, '\r');
  at_ += bytes;
}

void FileHead::skip_lines(std::size_t lines) {
  while (lines != 0 && !is_used_up()) {
    const std::size_t end = std::min(rest().find_first_of("\r\n"), rest().size());
    if (end + 1 >= rest().size() && grow()) continue;
    advance(std::min(end + (rest().substr(end).starts_with("\r\n") ? 2 : 1), rest().size()));
    --lines;
  }
}

std::optional<Record> FileHead::peek(const CsvDialect& dialect, std::vector<Cell>& cells, bool may_grow) {
  while (!is_used_up()) {
    const Record record = scan_record(rest(), is_all_, dialect, &cells);
    if (record.status == Record::Status::too_long) refuse_long_record(file_, line_, dialect);
    if (record.status != Record::Status::incomplete) return record;
    if (!may_grow) break;
    grow();
  }
  return {};
}

void FileHead::keep_for_the_run() && {
  if (!is_pipe_) return;
  stream_.unread(std::move(bytes_));
  file_.pipe = std::make_shared<Pipe>(std::move(stream_));
}

}  // namespace graphynx::csv
