#pragma once

#include <graphynx/backend.hpp>
#include <list>

#include "runtime/output_file.hpp"
#include "runtime/spool.hpp"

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
  explicit RejectsFile(const std::filesystem::path& path) : path_(path), file_(path) {}

  void add(const RejectLines& lines);
  u64 rows() const { return rows_; }
  // Returns the file, written and closed.
  OutputFile& finish();

 private:
  std::filesystem::path path_;
  OutputFile file_;
  // Each is in input order.
  std::list<Spool> runs_;
  u64 last_origin_ = 0;
  u64 rows_ = 0;
};

}  // namespace graphynx
