#pragma once

#include <vector>

#include "core/buffer.hpp"

namespace graphynx {

// Bytes for the text that a batch makes. They keep their address until `clear`.
class Arena {
 public:
  char* allocate(std::size_t bytes) {
    if (bytes >= left_) add_block(bytes);
    left_ -= bytes;
    return blocks_.back().data() + left_;
  }
  void clear();

 private:
  void add_block(std::size_t bytes);

  std::vector<Buffer<char>> blocks_;
  std::size_t left_ = 0;
};

}  // namespace graphynx
