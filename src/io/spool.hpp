#pragma once

#include <graphynx/table.hpp>
#include <optional>

#include "io/file.hpp"

namespace graphynx {

// Bytes that are written once and then read once, in order. Past a budget they go to a temporary file.
class Spool {
 public:
  explicit Spool(std::size_t budget) : budget_(budget) {}

  void put(std::string_view bytes);
  void get(std::span<char> into);
  bool is_used_up() const { return read_ == spilled_ + tail_.size(); }

  void put_number(u64 number) { put({reinterpret_cast<const char*>(&number), sizeof number}); }
  u64 get_number();

  template <class Container>
  void put_array(const Container& array) {
    put_number(array.size());
    put({reinterpret_cast<const char*>(array.data()), array.size() * sizeof array[0]});
  }
  template <class Container>
  void get_array(Container& array) {
    array.resize(get_number());
    get({reinterpret_cast<char*>(array.data()), array.size() * sizeof array[0]});
  }

 private:
  std::size_t budget_;
  std::optional<File> file_;
  u64 spilled_ = 0;
  std::string tail_;
  u64 read_ = 0;
  // The part of the file that was read last, and where it starts.
  std::string window_;
  u64 window_start_ = 0;
};

}  // namespace graphynx
