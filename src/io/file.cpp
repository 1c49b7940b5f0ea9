#include "io/file.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <utility>

#include "base/errors.hpp"
#include "io/pipes.hpp"

namespace graphynx {
namespace {

constexpr const char* standard_input = "standard input";

// Repeats a system call that may move fewer bytes than asked. Returns -1 on failure.
template <class Call>
ssize_t move_all(std::size_t size, bool waits, const Call& call) {
  std::size_t done = 0;
  while (done < size) {
    const ssize_t moved = call(done);
    if (moved == 0) break;
    if (moved < 0 && errno != EINTR && !(waits && errno == EAGAIN)) return -1;
    if (moved > 0) done += static_cast<std::size_t>(moved);
  }
  return static_cast<ssize_t>(done);
}

}  // namespace

File::File(int descriptor, std::string name, const char* action) : descriptor_(descriptor), name_(std::move(name)) {
  if (descriptor_ < 0) fail(action);
  may_wait_ = may_wait(descriptor_);
}

File File::open(const std::filesystem::path& path) {
  if (path == "-") return {::dup(STDIN_FILENO), standard_input, "read"};
  return {open_stoppably(path, O_RDONLY), path.string(), "open"};
}

File File::create(const std::filesystem::path& path, const std::filesystem::path& shown_as) {
  if (path == "-") return {open_standard_output(), "standard output", "write"};
  return {open_stoppably(path, O_WRONLY | O_CREAT | O_TRUNC), shown_as.string(), "create"};
}

File File::create_new(const std::filesystem::path& path, const std::filesystem::path& shown_as, unsigned mode) {
  return {::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode), shown_as.string(), "create"};
}

File File::append(const std::filesystem::path& path, const std::filesystem::path& shown_as) {
  return {open_stoppably(path, O_WRONLY | O_APPEND), shown_as.string(), "open"};
}

File File::temporary(const std::string& shown_as) {
  std::error_code error;
  const std::filesystem::path folder = std::filesystem::temp_directory_path(error);
  if (error) throw IoError("there is no folder for temporary files: " + error.message(), "set TMPDIR to one");
  std::string name = (folder / "graphynx-XXXXXX").string();
  File file(::mkostemp(name.data(), O_CLOEXEC), "a temporary file in " + folder.string(), "create");
  ::unlink(name.c_str());
  if (!shown_as.empty()) file.name_ = "the temporary copy of " + shown_as;
  return file;
}

std::optional<File> File::hold(const std::filesystem::path& path) {
  const int descriptor = ::open(path.c_str(), O_PATH | O_CLOEXEC);
  if (descriptor < 0) return {};
  return File(descriptor, path.string(), "open");
}

File::File(File&& other) noexcept
    : descriptor_(std::exchange(other.descriptor_, -1)), may_wait_(other.may_wait_), name_(std::move(other.name_)) {}

File& File::operator=(File&& other) noexcept {
  std::swap(descriptor_, other.descriptor_);
  std::swap(may_wait_, other.may_wait_);
  name_.swap(other.name_);
  return *this;
}

File::~File() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

void File::fail(const char* action) const {
  const int code = errno;
  std::string hint;
  if (code == ENOSPC || code == EDQUOT || code == EFBIG) hint = "free some space, or write to another disk";
  if (code == EACCES || code == EROFS) hint = "check the permissions of the file and of its folder";
  throw IoError(std::string("cannot ") + action + " " + name_ + ": " + std::generic_category().message(code), hint);
}

// Other processes may share the place at which standard input is read.
bool File::is_seekable() const {
  struct stat status{};
  return name_ != standard_input && ::fstat(descriptor_, &status) == 0 && S_ISREG(status.st_mode);
}

File::Version File::version() const {
  struct stat status{};
  if (::fstat(descriptor_, &status) != 0) fail("read");
  return {status.st_ino, static_cast<u64>(status.st_size),
          static_cast<u64>(status.st_mtim.tv_sec) * 1'000'000'000 + static_cast<u64>(status.st_mtim.tv_nsec)};
}

std::size_t File::read(std::span<char> into) {
  const ssize_t got = move_all(into.size(), may_wait_, [&](std::size_t done) {
    if (may_wait_) wait_to_read(descriptor_);
    return ::read(descriptor_, &into[done], into.size() - done);
  });
  if (got < 0) fail("read");
  return static_cast<std::size_t>(got);
}

std::size_t File::read_at(u64 offset, std::span<char> into) const {
  const ssize_t got = move_all(into.size(), false, [&](std::size_t done) {
    return ::pread(descriptor_, &into[done], into.size() - done, static_cast<off_t>(offset + done));
  });
  if (got < 0) fail("read");
  return static_cast<std::size_t>(got);
}

void File::write(std::string_view bytes) {
  const ssize_t put = move_all(bytes.size(), may_wait_, [&](std::size_t done) {
    if (may_wait_) wait_to_write(descriptor_);
    return ::write(descriptor_, &bytes[done], bytes.size() - done);
  });
  if (std::cmp_not_equal(put, bytes.size())) fail("write");
}

void File::start_writeback() const { ::sync_file_range(descriptor_, 0, 0, SYNC_FILE_RANGE_WRITE); }

// Those two errors say that this kind of file, or its file system, has nothing to sync.
void File::sync() const {
  if (::fsync(descriptor_) != 0 && errno != EINVAL && errno != ENOTSUP) fail("write");
}

void File::lock() const { ::flock(descriptor_, LOCK_EX | LOCK_NB); }

void File::close() {
  if (::close(std::exchange(descriptor_, -1)) != 0) fail("write");
}

std::string read_whole_file(const std::filesystem::path& path) {
  File file = File::open(path);
  std::string bytes;
  std::size_t got = 0;
  while (got == bytes.size()) {
    bytes.resize(2 * got + 4096);
    got += file.read(std::span(bytes).subspan(got));
  }
  bytes.resize(got);
  return bytes;
}

void start_fetching(const std::filesystem::path& path, u64 offset, u64 bytes) {
  const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) return;
  ::posix_fadvise(descriptor, static_cast<off_t>(offset), static_cast<off_t>(bytes), POSIX_FADV_WILLNEED);
  ::close(descriptor);
}

void sync_path(const std::filesystem::path& path) {
  // A drop folder can be written but not opened, and so cannot be synced.
  if (::faccessat(AT_FDCWD, path.c_str(), R_OK, AT_EACCESS) != 0 && errno == EACCES) return;
  File::open(path).sync();
}

void sync_tree(const std::filesystem::path& folder) {
  for (const std::filesystem::directory_entry& entry : std::filesystem::recursive_directory_iterator(folder)) {
    if (!entry.is_symlink() && !entry.is_other()) sync_path(entry.path());
  }
  sync_path(folder);
  sync_path(folder / "..");
}

std::filesystem::path resolve_links(const std::filesystem::path& path) {
  constexpr int most_links = 40;
  std::error_code error;
  std::filesystem::path resolved = std::filesystem::absolute(path, error);
  for (int followed = 0; followed < most_links; ++followed) {
    // This follows the links that lead somewhere. Any that is left is the first part that does not exist.
    resolved = std::filesystem::weakly_canonical(resolved, error);
    if (error) break;
    std::filesystem::path link = resolved;
    while (link.has_relative_path() && !std::filesystem::exists(std::filesystem::symlink_status(link, error)))
      link = link.parent_path();
    if (!std::filesystem::is_symlink(link, error)) return resolved;
    const std::filesystem::path target = link.parent_path() / std::filesystem::read_symlink(link, error);
    resolved = link == resolved ? target : target / resolved.lexically_relative(link);
  }
  return path;
}

}  // namespace graphynx
