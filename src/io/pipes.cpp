#include "io/pipes.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "base/stopping.hpp"

namespace graphynx {
namespace {

constexpr int milliseconds_between_looks = 20;

bool is_pipe(const std::filesystem::path& path) {
  std::error_code error;
  return std::filesystem::is_fifo(path, error);
}

// If `poll` fails, so will the call that follows, and that can say why.
void wait_for(pollfd wanted) {
  const std::stop_token stop = StopScope::current();
  for (;;) {
    throw_if_stopped(stop);
    const int ready = ::poll(&wanted, 1, stop.stop_possible() ? milliseconds_between_looks : -1);
    if (ready > 0 || (ready < 0 && errno != EINTR)) return;
  }
}

}  // namespace

bool may_wait(int descriptor) {
  struct stat status{};
  return ::fstat(descriptor, &status) == 0 &&
         (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode) || S_ISCHR(status.st_mode));
}

int open_stoppably(const std::filesystem::path& path, int flags) {
  if (!is_pipe(path)) return ::open(path.c_str(), flags | O_CLOEXEC, 0666);
  for (;;) {
    const int descriptor = ::open(path.c_str(), flags | O_CLOEXEC | O_NONBLOCK, 0666);
    // That error means that it has no reader yet.
    if (descriptor >= 0 || errno != ENXIO) return descriptor;
    throw_if_stopped(StopScope::current());
    ::poll(nullptr, 0, milliseconds_between_looks);
  }
}

// A copy from `dup` shares its flags with other processes, so it must stay as it is.
int open_standard_output() {
  const char* const path = "/proc/self/fd/1";
  const int descriptor = is_pipe(path) ? ::open(path, O_WRONLY | O_CLOEXEC | O_NONBLOCK) : -1;
  return descriptor >= 0 ? descriptor : ::dup(STDOUT_FILENO);
}

void wait_to_read(int descriptor) { wait_for({descriptor, POLLIN, 0}); }

void wait_to_write(int descriptor) { wait_for({descriptor, POLLOUT, 0}); }

}  // namespace graphynx
