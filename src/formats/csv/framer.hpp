#pragma once

#include <string_view>
#include <vector>

#include "base/arena.hpp"
#include "graph/source.hpp"

namespace graphynx::csv {

// Vector code may read this far before and after the bytes that it is given.
inline constexpr std::size_t padding = text_padding;

// A record that quote parity would misread: it has a stray quote, one that does not close, an escape or another line
// end, or its dialect trims.
struct OddRecord {
  u32 row;
  u32 offset;
  u32 size;
  bool is_unclosed;
};

// How many lines end before an offset. With one every so often, a bad row's line is found without counting them all.
struct LineMark {
  u32 offset;
  u32 lines;
};

// The whole records at the start of some bytes.
struct Frame {
  std::size_t size = 0;
  u32 rows = 0;
  u64 lines = 0;
  std::vector<OddRecord> odd;
  std::vector<LineMark> marks;
  bool may_have_non_ascii = false;
  bool may_have_quotes = false;
  // About the bytes after `size`.
  bool rest_is_too_long = false;
};

// `bytes` start with a record. It finds no fields, so it runs at nearly the speed of memory. It goes on from
// `frame`, if that is given for the first of these bytes.
Frame frame_records(std::string_view bytes, bool at_end_of_file, const CsvDialect& dialect, Frame frame = {});

// A likely start of a record in bytes that start anywhere.
std::size_t guess_record_start(std::string_view bytes, const CsvDialect& dialect);

std::size_t count_byte(std::string_view bytes, char byte);

// The next place where `text` stands before a line end, or npos. The bytes have padding.
std::size_t find_line_ending(std::string_view bytes, std::string_view text, std::size_t from);

}  // namespace graphynx::csv
