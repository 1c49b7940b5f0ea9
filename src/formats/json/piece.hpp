#pragma once

#include <functional>

#include "base/arena.hpp"
#include "base/large_vector.hpp"
#include "graph/source.hpp"

namespace graphynx::json {

// Vector code may read this far past a record.
inline constexpr std::size_t padding = text_padding;

// Whole records of one file.
struct Piece {
  struct Record {
    u32 offset;
    u32 size;
    // How many lines of the piece end before it.
    u32 line;
  };
  // Why no more records can be told apart.
  struct Damage {
    std::string problem;
    const char* hint;
    u32 line;
  };

  std::string_view text_of(const Record& record) const { return text.substr(record.offset, record.size); }
  // Leaves `text` as all the bytes, with padding after them.
  void pad();
  // Throws DataError.
  void refuse_damage(const SourceFile& source_file) const;

  u32 file = 0;
  // Of the text in its file.
  u64 offset = 0;
  LargeVector<char> bytes = {};
  std::string_view text = {};
  std::vector<Record> records = {};
  u32 lines = 0;
  // It may wait until other threads have split the pieces before this one.
  std::function<u64()> first_line = {};
  std::optional<Damage> damage = {};
  u64 stored_bytes = 0;
};

// Finds the records in one stretch of a file after another.
class Splitter {
 public:
  explicit Splitter(const SourceFile& file) : file_(file) {}

  // Cuts the piece's text short after its last whole record, and returns the rest.
  std::string_view split(Piece& piece, bool is_last);

 private:
  std::size_t split_lines(Piece& piece, bool is_last) const;
  std::size_t split_values(Piece& piece, bool is_last);

  const SourceFile& file_;
  enum class State : u8 { among_records, after_array, at_end } state_ = State::among_records;
};

}  // namespace graphynx::json
