#pragma once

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

  void write(std::string_view bytes) { file_.write(bytes); }
  // Close every output before publishing any, since closing can still fail.
  void close() { file_.close(); }
  void publish();

  // Whether rows that were written cannot be taken back.
  static bool is_direct(const std::filesystem::path& path);

 private:
  std::filesystem::path target_;
  std::filesystem::path temporary_;
  File file_;
};

}  // namespace graphynx
