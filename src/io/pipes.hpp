#pragma once

#include <filesystem>

// Descriptors that wait for another process. Each wait ends with Cancelled if the thread's StopScope asks for that.
namespace graphynx {

// A pipe, a socket or a terminal.
bool may_wait(int descriptor);

// As `open`. A pipe is made non-blocking, so `wait_to_read` or `wait_to_write` must come before each use.
int open_stoppably(const std::filesystem::path& path, int flags);
// A descriptor of our own for standard output, which is non-blocking too if it is a pipe.
int open_standard_output();

void wait_to_read(int descriptor);
void wait_to_write(int descriptor);

}  // namespace graphynx
