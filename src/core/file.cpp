#include "core/file.hpp"

#include <fcntl.h>
#include <fnmatch.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <utility>

#include "core/errors.hpp"
#include "core/pipes.hpp"

namespace graphynx {
namespace {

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

// A part of the pattern that names something which exists is taken as it is, brackets and all.
void add_matches(const std::filesystem::path& start, std::filesystem::path::iterator part,
                 const std::filesystem::path::iterator& end, std::vector<std::filesystem::path>& files) {
  if (part == end) return files.push_back(start);
  std::error_code error;
  if (std::filesystem::exists(start / *part, error)) return add_matches(start / *part, std::next(part), end, files);
  const bool is_any_depth = *part == "**";
  if (is_any_depth) add_matches(start, std::next(part), end, files);
  for (const auto& entry : std::filesystem::directory_iterator(start.empty() ? "." : start, error)) {
    const std::filesystem::path name = entry.path().filename();
    if (::fnmatch(part->c_str(), name.c_str(), FNM_PERIOD) != 0 || (is_any_depth && entry.is_symlink(error))) continue;
    add_matches(start / name, is_any_depth ? part : std::next(part), end, files);
  }
  if (error == std::errc::permission_denied) throw IoError("cannot list " + start.string() + ": " + error.message());
}

}  // namespace

File::File(int descriptor, std::string name, const char* action) : descriptor_(descriptor), name_(std::move(name)) {
  if (descriptor_ < 0) fail(action);
  may_wait_ = may_wait(descriptor_);
}

File File::open(const std::filesystem::path& path) {
  if (path == "-") return {::dup(STDIN_FILENO), "standard input", "read"};
  return {open_stoppably(path, O_RDONLY), path.string(), "open"};
}

File File::create(const std::filesystem::path& path, const std::filesystem::path& shown_as) {
  if (path == "-") return {open_standard_output(), "standard output", "write"};
  return {open_stoppably(path, O_WRONLY | O_CREAT | O_TRUNC), shown_as.string(), "create"};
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

u64 File::size() const {
  struct stat status{};
  if (::fstat(descriptor_, &status) != 0) fail("read");
  return static_cast<u64>(status.st_size);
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

std::vector<std::filesystem::path> match_files(const std::filesystem::path& pattern) {
  std::vector<std::filesystem::path> files;
  add_matches({}, pattern.begin(), pattern.end(), files);
  std::ranges::sort(files);
  files.erase(std::unique(files.begin(), files.end()), files.end());
  return files;
}

}  // namespace graphynx
