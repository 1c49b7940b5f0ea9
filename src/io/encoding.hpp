#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "base/numbers.hpp"

namespace graphynx {

inline constexpr std::string_view windows_1252 = "windows-1252";

// What the bytes outside ASCII look like.
struct ByteCounts {
  // Characters of UTF-8, bytes that are in none, and those of them that stand in a row of three or more.
  u64 characters = 0;
  u64 strays = 0;
  u64 strays_in_runs = 0;

  void add(std::string_view bytes);
  void merge(const ByteCounts& other);
  bool is_ascii() const { return characters + strays == 0; }
  // Empty for UTF-8, with or without some damage. Throws DataError if it is neither that nor Western text.
  std::string encoding(const std::string& file_name) const;
};

// UTF-16 or UTF-32, by its byte order mark or its zeros. Empty for any other.
std::string wide_encoding_of(std::string_view head);

// To UTF-8. What the encoding does not define becomes a byte that is not UTF-8, and so a bad row.
class Transcoder {
 public:
  // Throws PipelineError if it is not known.
  explicit Transcoder(const std::string& encoding);

  // Appends what is whole in `from`, and leaves the rest there.
  void convert(std::string& from, bool is_last, std::string& to);

 private:
  std::shared_ptr<void> state_;
  std::size_t unit_bytes_;
};

}  // namespace graphynx
