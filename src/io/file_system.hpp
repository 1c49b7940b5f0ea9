#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <vector>

#include "base/numbers.hpp"

// Where tables are stored. Scans and writers reach their files only through this. Failures throw IoError.
namespace graphynx {

// A file that is open for reading.
class ReadableFile {
 public:
  struct Version {
    u64 identity = 0;
    u64 bytes = 0;
    u64 changed_at = 0;

    bool operator==(const Version&) const = default;
  };

  virtual ~ReadableFile() = default;

  virtual const std::string& name() const = 0;
  // False for a pipe or a terminal, which can only be read in order, and once.
  virtual bool is_seekable() const = 0;
  // It differs once the file has been changed or replaced.
  virtual Version version() const = 0;
  u64 size() const { return version().bytes; }

  // Both fill the span unless the file ends first. Threads may share `read_at`.
  virtual std::size_t read(std::span<char> into) = 0;
  virtual std::size_t read_at(u64 offset, std::span<char> into) const = 0;
};

struct FolderEntry {
  std::filesystem::path path;
  // A link to a folder is both.
  bool is_folder;
  bool is_link;
};

class FileSystem {
 public:
  virtual ~FileSystem() = default;

  // `-` is standard input.
  virtual std::shared_ptr<ReadableFile> open(const std::filesystem::path& path) const = 0;
  // Sorted by name, and empty for what is no folder.
  virtual std::vector<FolderEntry> list(const std::filesystem::path& folder) const = 0;
  // Makes a finished local draft appear at its target, whole or not at all. The draft is then gone.
  virtual void commit(const std::filesystem::path& draft, const std::filesystem::path& target) const = 0;
};

// That of this machine.
const FileSystem& file_system();

}  // namespace graphynx
