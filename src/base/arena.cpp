#include "base/arena.hpp"

#include <algorithm>

namespace graphynx {

void Arena::add_block(std::size_t bytes) {
  const std::size_t doubled = blocks_.empty() ? 4096 : 2 * blocks_.back().size();
  left_ = blocks_.emplace_back(std::max(bytes + 1 + text_padding, doubled)).size() - text_padding;
}

std::string_view Arena::copy(std::string_view text) {
  char* const bytes = allocate(text.size());
  return {bytes, text.copy(bytes, text.size())};
}

void Arena::clear() {
  if (blocks_.empty()) return;
  blocks_.erase(blocks_.begin(), blocks_.end() - 1);
  left_ = blocks_.back().size() - text_padding;
}

}  // namespace graphynx
