#pragma once

#include <mutex>

#include "graph/source.hpp"
#include "io/streams.hpp"

namespace graphynx::json {

// Whole records of one file.
struct Chunk {
  struct Record {
    u32 offset;
    u32 size;
    u64 line;
  };

  std::string_view text_of(const Record& record) const {
    return std::string_view(text).substr(record.offset, record.size);
  }

  u32 file = 0;
  // Of the text in its file.
  u64 offset = 0;
  // It goes on for `padding` bytes after the last record.
  std::string text;
  std::vector<Record> records;
  u64 lines_skipped = 0;
  u64 stored_bytes = 0;
};

inline constexpr std::size_t padding = 64;

// Finds the records in one stretch of a file after another.
class Splitter {
 public:
  explicit Splitter(const SourceFile& file) : file_(file), line_(file.data_line) {}

  // Returns how much of the chunk's text it has used. Throws DataError if no more records can be told apart.
  std::size_t split(Chunk& chunk, bool is_last);

 private:
  std::size_t split_lines(Chunk& chunk, bool is_last);
  std::size_t split_values(Chunk& chunk, bool is_last);
  void pass(std::string_view& rest, std::size_t bytes);
  [[noreturn]] void fail(std::string_view problem, const char* hint) const;

  const SourceFile& file_;
  u64 line_;
  enum class State : u8 { among_records, after_array, at_end } state_ = State::among_records;
};

// Cuts a source into chunks. Threads take turns at it.
class Framer {
 public:
  Framer(const Source& source, std::size_t chunk_bytes, const FileRange& range)
      : source_(source), chunk_bytes_(chunk_bytes), end_file_(range.end_in(source)), file_(range.first) {}

  // Empty at the end. `sequence` is set before anything can throw.
  std::optional<Chunk> next(u64& sequence);

 private:
  Chunk read_chunk(u32 index);

  const Source& source_;
  std::size_t chunk_bytes_;
  u32 end_file_;
  std::mutex mutex_;
  u64 next_sequence_ = 0;
  u32 file_;
  std::unique_ptr<ByteStream> stream_;
  std::optional<Splitter> splitter_;
  std::string unfinished_;
  u64 offset_ = 0;
  u64 stored_bytes_ = 0;
};

}  // namespace graphynx::json
