#include "base/stopping.hpp"

#include <graphynx/error.hpp>
#include <utility>

namespace graphynx {
namespace {

thread_local const StopScope* innermost_scope = nullptr;

}  // namespace

StopScope::StopScope(std::stop_token stop) : stop_(std::move(stop)), outer_(std::exchange(innermost_scope, this)) {}

StopScope::~StopScope() { innermost_scope = outer_; }

std::stop_token StopScope::current() { return innermost_scope != nullptr ? innermost_scope->stop_ : std::stop_token(); }

void throw_if_stopped(const std::stop_token& stop) {
  if (stop.stop_requested()) throw Cancelled("the run was cancelled");
}

}  // namespace graphynx
