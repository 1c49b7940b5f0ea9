#pragma once

#include <cstddef>
#include <graphynx/export.hpp>

namespace graphynx::detail {

/// What `graphynx_emit_kernels` made of one source for one architecture. It must stay for as long as the process.
struct Image {
  const char* api;
  const char* source;
  const char* architecture;
  const unsigned char* bytes;
  std::size_t size;
};
GRAPHYNX_API bool register_image(const Image& image);

}  // namespace graphynx::detail
