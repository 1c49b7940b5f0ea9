#pragma once

#include <stop_token>

namespace graphynx {

// Names the request that ends this thread's waits, for code that is too deep to be handed it. `on_threads` passes it
// on.
class StopScope {
 public:
  explicit StopScope(std::stop_token stop);
  StopScope(const StopScope&) = delete;
  StopScope& operator=(const StopScope&) = delete;
  ~StopScope();

  // That of the innermost scope. Outside any, no stop can be requested.
  static std::stop_token current();

 private:
  std::stop_token stop_;
  const StopScope* outer_;
};

// Throws Cancelled.
void throw_if_stopped(const std::stop_token& stop);

}  // namespace graphynx
