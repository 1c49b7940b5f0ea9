#include "runtime/output_file.hpp"

#include <graphynx/run.hpp>
#include <thread>
#include <utility>

#include "core/errors.hpp"
#include "runtime/drafts.hpp"

namespace graphynx {
namespace {

namespace fs = std::filesystem;

// Creates the folder, and follows a link so that it is the file behind it that is replaced.
fs::path prepare_target(const fs::path& path) {
  std::error_code error;
  if (fs::is_directory(path, error) || !path.has_filename()) {
    throw IoError("cannot write " + path.string() + ": it is a folder", "name a file in it");
  }
  if (OutputFile::is_direct(path)) return path;
  error.clear();
  if (path.has_parent_path()) fs::create_directories(path.parent_path(), error);
  if (error) throw IoError("cannot create the folder " + path.parent_path().string() + ": " + error.message());
  const fs::path resolved = fs::weakly_canonical(path, error);
  return error ? path : resolved;
}

}  // namespace

bool OutputFile::is_direct(const fs::path& path) {
  std::error_code error;
  return path == "-" || fs::is_other(path, error) || path.string().starts_with("/dev/std") ||
         path.string().starts_with("/dev/fd/");
}

OutputFile::OutputFile(const fs::path& path) : OutputFile(prepare_target(path), path) {}

OutputFile::OutputFile(const fs::path& target, const fs::path& path)
    : OutputFile(target,
                 is_direct(path) ? std::pair(fs::path(), File::create(target, path)) : drafts::create(target, path)) {}

OutputFile::OutputFile(fs::path target, std::pair<fs::path, File> opened)
    : target_(std::move(target)), temporary_(std::move(opened.first)), file_(std::move(opened.second)) {
  // A private file must not become public by being replaced.
  std::error_code error;
  const fs::file_status old = fs::status(target_, error);
  replaces_a_file_ = !temporary_.empty() && fs::is_regular_file(old);
  if (!replaces_a_file_) return;
  fs::permissions(temporary_, old.permissions(), error);
  replaced_bytes_ = fs::file_size(target_, error);
}

// Linux caches aligned stretches in large pages, which takes less than half the time.
void OutputFile::write(std::string_view bytes) {
  if (temporary_.empty()) return file_.write(bytes);
  constexpr std::size_t stretch = std::size_t{256} << 10;
  cached_bytes_ += bytes.size();
  if (!held_.empty()) {
    const std::string_view filling = bytes.substr(0, stretch - held_.size());
    held_ += filling;
    bytes.remove_prefix(filling.size());
    if (held_.size() < stretch) return;
    file_.write(held_);
  }
  const std::size_t whole = bytes.size() / stretch * stretch;
  file_.write(bytes.substr(0, whole));
  held_ = bytes.substr(whole);
}

void OutputFile::close() {
  file_.write(std::exchange(held_, {}));
  file_.close();
}

void OutputFile::write_back_some() {
  constexpr u64 worth_a_call = u64{2} << 20;
  if (replaces_a_file_ && cached_bytes_ >= worth_a_call && cached_bytes_.exchange(0) >= worth_a_call)
    file_.start_writeback();
}

OutputFile::~OutputFile() {
  std::error_code error;
  if (temporary_.empty()) return;
  fs::remove(temporary_, error);
  drafts::forget(temporary_);
}

void OutputFile::publish() {
  if (temporary_.empty()) return;
  constexpr u64 slow_to_free = u64{1} << 20;
  std::optional<File> replaced = replaced_bytes_ >= slow_to_free ? File::hold(target_) : std::nullopt;
  std::error_code error;
  fs::rename(temporary_, target_, error);
  if (error) throw IoError("cannot replace " + target_.string() + ": " + error.message());
  drafts::forget(std::exchange(temporary_, {}));
  // The system frees the old file when its last holder lets go, and nobody need wait for that.
  if (replaced) std::thread([file = std::move(*replaced)] {}).detach();
}

void write_output(const fs::path& path, std::string_view bytes, bool /*sync*/) {
  OutputFile file(path);
  file.write(bytes);
  file.close();
  file.publish();
}

}  // namespace graphynx
