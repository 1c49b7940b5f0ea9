#pragma once

#include <graphynx/file_options.hpp>

#include "formats/csv/record.hpp"
#include "io/streams.hpp"

namespace graphynx::csv {

// The first bytes of a file as UTF-8, which grow on demand.
class FileHead {
 public:
  // Fills in the file's encoding.
  FileHead(SourceFile& file, const ReadOptions& options);

  std::string_view rest() const { return std::string_view(bytes_).substr(at_, bytes_.size() - hidden_ - at_); }
  bool is_all() const { return is_all_; }
  bool is_used_up() const { return is_all_ && rest().empty(); }
  std::size_t position() const { return at_; }
  u64 line() const { return line_; }

  // False if there is no more.
  bool grow();
  // Goes past some whole lines.
  void advance(std::size_t bytes);
  void skip_lines(std::size_t lines);
  // Empty at the end of the file, or of the sample unless it `may_grow`.
  std::optional<Record> peek(const CsvDialect& dialect, std::vector<Cell>& cells, bool may_grow);

  // Hides the last bytes of a file that is all here.
  void hide_last(std::size_t bytes) { hidden_ = bytes; }
  void keep_for_the_run() &&;

 private:
  void choose_encoding(const ReadOptions& options);

  SourceFile& file_;
  ByteStream stream_;
  std::string bytes_;
  std::size_t at_ = 0;
  std::size_t hidden_ = 0;
  u64 line_ = 1;
  bool is_all_ = false;
  bool is_pipe_ = false;
};

inline constexpr std::size_t sample_bytes = std::size_t{256} << 10;

}  // namespace graphynx::csv
