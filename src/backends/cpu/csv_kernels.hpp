#pragma once

#include "backends/cpu/block.hpp"
#include "graph/source.hpp"

namespace graphynx::cpu {

// Finds every field of whole records whose quotes pair up. Field `i` is `[starts[i], starts[i + 1] - 1)`, and row `r`
// has the fields `[row_starts[r], row_starts[r + 1])`. Both need room for 65 entries more than they get.
void find_fields(std::string_view bytes, const CsvDialect& dialect, u32* starts, u32* row_starts);

// Few enough that their bytes stay in the fastest cache from one column to the next.
inline constexpr std::size_t run_rows = 128;

// One column of a run of rows.
struct Cells {
  const char* bytes;
  const u32* starts;
  const u32* sizes;
  std::size_t rows;
};

// These convert empty cells and the usual spelling, and set `doubts` for every other cell.
void parse_integers(const Cells& cells, IntegerRange range, bool allow_leading_zeros, InputArrays to, u8* doubts);
void parse_decimals(const Cells& cells, bool as_f32, InputArrays to, u8* doubts);
void parse_instants(const Cells& cells, bool has_time, InputArrays to, u8* doubts);

}  // namespace graphynx::cpu
