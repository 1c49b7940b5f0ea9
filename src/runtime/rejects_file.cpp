#include "runtime/rejects_file.hpp"

#include <map>
#include <utility>

#include "base/digits.hpp"
#include "base/errors.hpp"
#include "base/utf8.hpp"
#include "columns/origin.hpp"
#include "columns/value_text.hpp"
#include "formats/csv/writer.hpp"
#include "io/streams.hpp"

namespace graphynx {
namespace {

constexpr std::size_t spool_budget = std::size_t{256} << 10;
constexpr std::string_view header = "file,line,offset,step,column,reason,raw\n";

// People open rejects in spreadsheets, which would run a cell that looks like a formula.
void append_defused(std::string& out, std::string_view cell) {
  if (!csv::looks_like_formula(cell)) return csv::append_cell(out, cell, ',');
  csv::append_cell(out, "'" + std::string(cell), ',');
}

void append_number(std::string& out, u64 number) {
  char digits[max_formatted_size];
  out.append(digits, format_unsigned(number, digits));
}

// Reads one run, some lines at a time.
class Cursor {
 public:
  explicit Cursor(Spool& run) : run_(&run) { refill(); }

  bool is_used_up() const { return next_ == held_.lines.size(); }
  u64 origin() const { return held_.lines[next_].origin; }

  // Takes at least one line, and those in hand that come before `end_origin`.
  std::string take(u64 end_origin) {
    const u64 start = next_ == 0 ? 0 : held_.lines[next_ - 1].end;
    for (++next_; !is_used_up() && origin() < end_origin;) ++next_;
    std::string text = held_.text.substr(start, held_.lines[next_ - 1].end - start);
    if (is_used_up() && !run_->is_used_up()) refill();
    return text;
  }

 private:
  void refill() {
    run_->get_array(held_.lines);
    run_->get_array(held_.text);
    next_ = 0;
  }

  Spool* run_;
  RejectLines held_;
  std::size_t next_ = 0;
};

}  // namespace

void RejectLines::add(const Cells& cells) {
  append_defused(text, cells.file);
  if (cells.line != 0) append_number(text, cells.line);
  text += ',';
  append_number(text, origin_offset(cells.bad.origin));
  text += ',';
  for (const std::string_view cell :
       {cells.step, std::string_view(cells.bad.column), std::string_view(cells.bad.reason)})
    append_defused(text, cell);
  append_defused(text, repair_utf8(cells.raw));
  text.back() = '\n';
  lines.push_back({cells.bad.origin, text.size()});
}

RejectsFile::RejectsFile(const std::filesystem::path& path, bool syncs, Audience audience)
    : path_(path),
      syncs_(syncs),
      audience_(std::move(audience)),
      file_(std::in_place, path, syncs, audience_),
      is_up_to_date_(!OutputFile::is_direct(path)),
      unwritten_(header) {}

void RejectsFile::write(std::string_view text) {
  unwritten_ += text;
  if (unwritten_.size() <= spool_budget) return;
  flush();
  file_->write_back_some();
}

void RejectsFile::flush() { file_->write(compress_frame(compression_for(path_), std::exchange(unwritten_, {}))); }

void RejectsFile::take_back_text() {
  flush();
  file_->close();
  ByteStream written(file_->read_back());
  written.skip(header.size());
  Spool places = std::exchange(runs_.front(), Spool(spool_budget));
  for (RejectLines some; !places.is_used_up(); some.text.clear()) {
    places.get_array(some.lines);
    if (!written.append_to(some.text, some.lines.back().end)) throw IoError(path_.string() + " was cut short");
    runs_.front().put_array(some.lines);
    runs_.front().put_array(some.text);
  }
  file_.emplace(path_, syncs_, audience_);
  unwritten_ = header;
}

void RejectsFile::add(const RejectLines& lines) {
  if (runs_.empty() || lines.lines.front().origin < last_origin_) runs_.emplace_back(spool_budget);
  if (runs_.size() > 1 && std::exchange(is_up_to_date_, false)) take_back_text();
  runs_.back().put_array(lines.lines);
  if (is_up_to_date_) {
    write(lines.text);
  } else {
    runs_.back().put_array(lines.text);
  }
  last_origin_ = lines.lines.back().origin;
  rows_ += lines.lines.size();
}

OutputFile& RejectsFile::finish() {
  if (is_up_to_date_) runs_.clear();
  // By origin, then by run, so that the lines of one row keep the order in which they were found.
  std::map<std::pair<u64, std::size_t>, Cursor> heads;
  for (Spool& run : runs_) {
    Cursor cursor(run);
    const std::pair key(cursor.origin(), heads.size());
    heads.emplace(key, std::move(cursor));
  }
  while (!heads.empty()) {
    auto head = heads.extract(heads.begin());
    write(head.mapped().take(heads.empty() ? ~u64{0} : heads.begin()->first.first));
    if (head.mapped().is_used_up()) continue;
    head.key().first = head.mapped().origin();
    heads.insert(std::move(head));
  }
  flush();
  file_->finish();
  return *file_;
}

}  // namespace graphynx
