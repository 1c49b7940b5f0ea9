#include "graph/source.hpp"

#include <algorithm>

namespace graphynx {

bool Source::can_reread() const {
  return std::ranges::none_of(files, [](const SourceFile& file) { return file.pipe != nullptr; });
}

u64 Source::stored_bytes() const {
  u64 bytes = 0;
  for (const SourceFile& file : files) bytes += file.stored_bytes;
  return bytes;
}

}  // namespace graphynx
