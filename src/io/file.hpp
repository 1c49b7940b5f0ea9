#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "io/file_system.hpp"

namespace graphynx {

// A local file. Failures throw IoError with the file's name. A wait for a pipe may throw Cancelled: see StopScope.
class File final : public ReadableFile {
 public:
  // `-` is standard input.
  static File open(const std::filesystem::path& path);
  // `-` is standard output. `shown_as` is the name for messages.
  static File create(const std::filesystem::path& path, const std::filesystem::path& shown_as);
  // Fails if the path exists. The umask narrows `mode`.
  static File create_new(const std::filesystem::path& path, const std::filesystem::path& shown_as, unsigned mode);
  static File append(const std::filesystem::path& path, const std::filesystem::path& shown_as);
  // Has no name, so it goes away however the process ends.
  static File temporary(const std::string& shown_as = {});
  // Only keeps a file alive, if there is one.
  static std::optional<File> hold(const std::filesystem::path& path);

  File(File&& other) noexcept;
  File& operator=(File&& other) noexcept;
  ~File() override;

  const std::string& name() const override { return name_; }
  // -1 after `close`.
  int descriptor() const { return descriptor_; }
  bool is_seekable() const override;
  Version version() const override;
  std::size_t read(std::span<char> into) override;
  std::size_t read_at(u64 offset, std::span<char> into) const override;
  void write(std::string_view bytes);
  // Asks the system to start writing to disk what is so far only in its cache.
  void start_writeback() const;
  // Waits until it is on the disk. This does nothing to a pipe or a terminal.
  void sync() const;
  // Shows other processes that it is in use, where the file system can.
  void lock() const;
  // Unlike the destructor, reports a write that failed late.
  void close();

 private:
  File(int descriptor, std::string name, const char* action);
  [[noreturn]] void fail(const char* action) const;

  int descriptor_;
  bool may_wait_ = false;
  std::string name_;
};

std::string read_whole_file(const std::filesystem::path& path);

// Asks the system to read part of a file into its cache. It is only advice, and so never fails.
void start_fetching(const std::filesystem::path& path, u64 offset, u64 bytes);

// Waits until a file, or the names in a folder, are on the disk.
void sync_path(const std::filesystem::path& path);
// The same for a folder, all that is below it, and its own name.
void sync_tree(const std::filesystem::path& folder);

// The absolute path with every link followed, even one that leads to nothing yet.
std::filesystem::path resolve_links(const std::filesystem::path& path);

}  // namespace graphynx
