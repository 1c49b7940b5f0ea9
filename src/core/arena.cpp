#include "core/arena.hpp"

#include <algorithm>

namespace graphynx {

void Arena::add_block(std::size_t bytes) {
  const std::size_t doubled = blocks_.empty() ? 4096 : 2 * blocks_.back().size();
  left_ = blocks_.emplace_back(std::max(bytes + 1, doubled)).size();
}

void Arena::clear() {
  if (blocks_.empty()) return;
  blocks_.erase(blocks_.begin(), blocks_.end() - 1);
  left_ = blocks_.back().size();
}

}  // namespace graphynx
