#pragma once

#include <string_view>
#include <vector>

#include "base/buffer.hpp"

namespace graphynx {

// The CPU's kernels may read this far past the end of any text that they compute on.
inline constexpr std::size_t text_padding = 128;

// Bytes for the text that a batch makes, with `text_padding` after them. They keep their address until `clear`.
class Arena {
 public:
  char* allocate(std::size_t bytes) {
    if (bytes >= left_) add_block(bytes);
    left_ -= bytes;
    return blocks_.back().data() + left_;
  }
  std::string_view copy(std::string_view text);
  void clear();

 private:
  void add_block(std::size_t bytes);

  std::vector<Buffer<char>> blocks_;
  std::size_t left_ = 0;
};

}  // namespace graphynx
