#include "operators/resources.hpp"

#include <fmt/format.h>

#include <graphynx/error.hpp>

#include "base/stopping.hpp"

namespace graphynx {

void Resources::check_stop() const { throw_if_stopped(stop); }

std::string spill_note(const std::string& step, u64 bytes) {
  return fmt::format("{}: {:.1f} MB went through temporary files, to save memory", step,
                     static_cast<double>(bytes) / 1e6);
}

}  // namespace graphynx
