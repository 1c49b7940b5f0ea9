#pragma once

#include <algorithm>

#include "base/portable.hpp"

namespace graphynx {

// Builds one text after another in an arena, when their sizes are not known beforehand.
class TextWriter {
 public:
  // A writer may store this many bytes past what it has asked room for.
  static constexpr std::size_t slack = 64;

  explicit TextWriter(Arena& arena) : arena_(arena) {}

  // Where the next bytes go. `advance` then makes them part of the text.
  GX_FN u8* room(std::size_t bytes) {
    if (static_cast<std::size_t>(limit_ - end_) < bytes + slack) [[unlikely]]
      grow(bytes);
    return end_;
  }
  GX_FN void advance(std::size_t bytes) { end_ += bytes; }

  // The bytes must have padding after them, since a copy of fixed size needs no branch on theirs.
  GX_FN void append(const u8* bytes, std::size_t count) {
    u8* const to = room(count);
    std::memcpy(to, bytes, slack);
    if (count > slack) std::memcpy(to + slack, bytes + slack, count - slack);
    advance(count);
  }
  GX_FN void append(GxText text) { append(text.p, text.n); }

  // Of the text that is being written.
  GX_FN std::size_t size() const { return end_ - start_; }
  GX_FN void discard() { end_ = start_; }
  // Something must have been appended, if only an empty text.
  GX_FN GxText finish() {
    const GxText text = gx_text(start_, static_cast<u32>(size()));
    start_ = end_;
    return text;
  }

 private:
  GX_FN void grow(std::size_t bytes) {
    constexpr std::size_t least_capacity = 8192;
    const std::size_t written = size();
    const std::size_t capacity = std::max(least_capacity, 2 * written + bytes + slack);
    auto* const moved = reinterpret_cast<u8*>(arena_.allocate(capacity));
    std::copy_n(start_, written, moved);
    start_ = moved;
    end_ = moved + written;
    limit_ = moved + capacity;
  }

  Arena& arena_;
  u8* start_ = nullptr;
  u8* end_ = nullptr;
  u8* limit_ = nullptr;
};

}  // namespace graphynx
