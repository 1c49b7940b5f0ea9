#pragma once

#include <functional>

#include "base/large_vector.hpp"
#include "columns/vector.hpp"
#include "graph/nodes.hpp"

// Writing a file in two steps: any thread encodes some rows, and one thread at a time then adds them in order.
namespace graphynx {

// Bytes that copies share.
class SharedBytes {
 public:
  SharedBytes() = default;
  explicit SharedBytes(std::string bytes) { own(std::move(bytes)); }
  explicit SharedBytes(LargeVector<char> bytes) { own(std::move(bytes)); }

  std::string_view view() const { return view_; }

 private:
  template <class Owner>
  void own(Owner bytes) {
    const auto owner = std::make_shared<Owner>(std::move(bytes));
    view_ = {owner->data(), owner->size()};
    owner_ = owner;
  }

  std::string_view view_;
  std::shared_ptr<const void> owner_;
};

// Some rows of one file.
struct EncodedRows {
  std::size_t rows = 0;
  // A format has them as the bytes that the file stores, or else as they are.
  SharedBytes bytes = {};
  Chunk chunk = {};
  // The text, if the bytes are compressed and the format's writer looks at it.
  SharedBytes text = {};
  // Of its partition, or empty.
  std::string folder = {};

  std::size_t size_in_bytes() const {
    return bytes.view().size() + text.view().size() + graphynx::size_in_bytes(chunk);
  }
};

// One file. It is given its rows in order, and writes nothing before the first or `finish`.
class FormatWriter {
 public:
  using Sink = std::function<void(std::string_view)>;

  virtual ~FormatWriter() = default;
  virtual void add(const EncodedRows& encoded) = 0;
  // Rows that wait for more, and a way to have them written now.
  virtual std::size_t held_bytes() const { return 0; }
  virtual void flush() {}
  virtual void finish() = 0;
};

// As one frame, if the write's path asks for compression.
SharedBytes compressed_for(const Write& write, SharedBytes bytes);

}  // namespace graphynx
