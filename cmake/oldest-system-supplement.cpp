// What newer headers expect of the libraries in environment/oldest_system.yml, and libstdc++.a cannot give.

#include <cstdlib>
#include <exception>
#include <ios>

#define HIDDEN __attribute__((visibility("hidden")))

// Since GCC 13, <iostream> leaves it to the library to construct std::cout, and names this symbol to ask for that. The
// static library's would bring a second set of streams and locales.
extern "C" HIDDEN void _ZSt21ios_base_library_initv() {}
__attribute__((init_priority(101))) static const std::ios_base::Init standard_streams;

// From glibc 2.32. Zero is always safe: reference counts are then atomic.
extern "C" {
HIDDEN char __libc_single_threaded = 0;
}

// The static library's exception_ptr calls these. Its own would bring a second terminate handler.
namespace __cxxabiv1 {
HIDDEN void __terminate(void (*handler)()) noexcept {
  handler();
  std::abort();
}
HIDDEN void __unexpected(void (*handler)()) {
  handler();
  std::terminate();
}
}  // namespace __cxxabiv1
