#pragma once

#include <graphynx/backend.hpp>
#include <list>

#include "io/output_file.hpp"
#include "io/spool.hpp"

namespace graphynx {

// Some lines of a rejects file, in input order.
struct RejectLines {
  struct Line {
    u64 origin;
    // In `text`.
    u64 end;
  };
  struct Cells {
    std::string_view file;
    // 0 if it is not known.
    u64 line;
    std::string_view step;
    const BadRow& bad;
    std::string_view raw;
  };

  std::vector<Line> lines;
  std::string text;

  void add(const Cells& cells);
};

// Takes lines in any order, and writes them in that of the input.
class RejectsFile {
 public:
  RejectsFile(const std::filesystem::path& path, bool syncs, Audience audience);

  void add(const RejectLines& lines);
  u64 rows() const { return rows_; }
  // Returns the file, which is finished.
  OutputFile& finish();

 private:
  void write(std::string_view text);
  void flush();
  void take_back_text();

  std::filesystem::path path_;
  bool syncs_;
  Audience audience_;
  std::optional<OutputFile> file_;
  // Lines nearly always come in order, and so are written at once. If one does not, the file is made again at the end.
  bool is_up_to_date_;
  std::string unwritten_;
  // Each is in input order. While the file is up to date, it alone has their text.
  std::list<Spool> runs_;
  u64 last_origin_ = 0;
  u64 rows_ = 0;
};

}  // namespace graphynx
