#pragma once

#include <atomic>

#include "core/file.hpp"

namespace graphynx {

// A file that is written beside its target and appears there whole, or not at all. A target that is no regular file,
// such as standard output or a pipe, is written directly.
class OutputFile {
 public:
  explicit OutputFile(const std::filesystem::path& path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::string_view bytes);
  // File systems send a file to disk when it is renamed over another. Any thread may call this now and then, so that
  // this work is not all left for the end.
  void write_back_some();
  // Close every output before publishing any, since closing can still fail.
  void close();
  // After `close`, so that more can be written.
  void reopen() { file_ = File::append(temporary_.empty() ? target_ : temporary_, target_); }
  // After `close`, and unless it is direct.
  File read_back() const { return File::open(temporary_); }
  void publish();

  // Whether rows that were written cannot be taken back.
  static bool is_direct(const std::filesystem::path& path);

 private:
  OutputFile(const std::filesystem::path& target, const std::filesystem::path& path);
  OutputFile(std::filesystem::path target, std::pair<std::filesystem::path, File> opened);

  std::filesystem::path target_;
  std::filesystem::path temporary_;
  File file_;
  std::string held_;
  bool replaces_a_file_ = false;
  u64 replaced_bytes_ = 0;
  std::atomic<u64> cached_bytes_ = 0;
};

}  // namespace graphynx
