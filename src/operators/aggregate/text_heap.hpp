#pragma once

#include "base/large_vector.hpp"
#include "base/portable.hpp"

namespace graphynx {

// Short text is copied in whole steps of this many bytes, so both ends need that much room after them.
inline constexpr std::size_t text_copy_step = 16;

inline void copy_in_steps(u8* to, GxText text) {
  std::memcpy(to, text.p, text_copy_step);
  if (text.n > text_copy_step) std::memcpy(to, text.p, text.n);
}

// The bytes that references count in. There is always `text_padding` after them.
class TextHeap {
 public:
  TextHeap() { bytes_.reserve(text_padding); }

  const u8* data() const { return bytes_.data(); }
  std::size_t size() const { return bytes_.size(); }
  GxText at(u64 reference) const { return gx_text_at(data(), reference); }

  // Returns the offset of that much room.
  u64 allocate(std::size_t bytes) {
    bytes_.reserve(size() + bytes + text_padding);
    return bytes_.extend_for_overwrite(bytes) - data();
  }
  // Returns the reference.
  u64 add(GxText text) {
    const u64 offset = allocate(text.n);
    copy_in_steps(&bytes_[offset], text);
    return gx_text_ref(offset, text.n);
  }
  u64 overwrite(u64 offset, GxText text) {
    std::copy_n(text.p, text.n, &bytes_[offset]);
    return gx_text_ref(offset, text.n);
  }
  void clear() { bytes_.clear(); }

 private:
  LargeVector<u8> bytes_;
};

}  // namespace graphynx
