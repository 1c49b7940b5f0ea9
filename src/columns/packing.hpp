#pragma once

#include <graphynx/table.hpp>

#include "base/numbers.hpp"

// State as bytes, for another process of the same build. It is no format to store.
namespace graphynx {

class Packer {
 public:
  void number(u64 value) { bytes.append(reinterpret_cast<const char*>(&value), sizeof value); }
  // Of plain values.
  template <class Container>
  void array(const Container& values) {
    number(values.size());
    if (!values.empty()) bytes.append(reinterpret_cast<const char*>(values.data()), values.size() * sizeof values[0]);
  }
  void table(const Table& rows);

  std::string bytes;
};

// Throws IoError if the bytes run out.
class Unpacker {
 public:
  explicit Unpacker(std::string_view bytes) : rest_(bytes) {}

  u64 number();
  template <class Container>
  void array(Container& values) {
    const std::string_view bytes = take(number(), sizeof values[0]);
    values.resize(bytes.size() / sizeof values[0]);
    if (!bytes.empty()) bytes.copy(reinterpret_cast<char*>(values.data()), bytes.size());
  }
  std::string text() { return std::string(take(number(), 1)); }
  Table table();

 private:
  std::string_view take(u64 count, std::size_t size);

  std::string_view rest_;
};

}  // namespace graphynx
