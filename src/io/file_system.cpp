#include "io/file_system.hpp"

#include <algorithm>
#include <graphynx/error.hpp>

#include "io/file.hpp"

namespace graphynx {
namespace {

class LocalFileSystem final : public FileSystem {
 public:
  std::shared_ptr<ReadableFile> open(const std::filesystem::path& path) const override {
    return std::make_shared<File>(File::open(path));
  }

  std::vector<FolderEntry> list(const std::filesystem::path& folder) const override {
    std::vector<FolderEntry> entries;
    std::error_code error;
    for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end;
         entry.increment(error)) {
      std::error_code unknown;
      entries.push_back({entry->path(), entry->is_directory(unknown), entry->is_symlink(unknown)});
    }
    if (error && error != std::errc::no_such_file_or_directory && error != std::errc::not_a_directory)
      throw IoError("cannot list " + folder.string() + ": " + error.message());
    std::ranges::sort(entries, {}, [](const FolderEntry& entry) -> const auto& { return entry.path.native(); });
    return entries;
  }

  void commit(const std::filesystem::path& draft, const std::filesystem::path& target) const override {
    std::error_code error;
    std::filesystem::rename(draft, target, error);
    if (error) throw IoError("cannot replace " + target.string() + ": " + error.message());
  }
};

}  // namespace

const FileSystem& file_system() {
  static const LocalFileSystem local;
  return local;
}

}  // namespace graphynx
