#pragma once

#include "backends/cpu/block.hpp"
#include "graph/source.hpp"

namespace graphynx::cpu {

// Few enough that their bytes stay in the fastest cache from finding their fields to converting the last.
inline constexpr std::size_t run_rows = 128;
// The kernels below work on a multiple of this many rows.
inline constexpr std::size_t run_step = 16;
// `find_fields` may write this many entries more than it was asked for.
inline constexpr std::size_t spare_fields = 130;

// Finds the fields of `rows` records whose quotes pair up, from `offset` on. Field `i` is
// `[starts[i], starts[i + 1] - 1)`, and row `r` has the fields `[row_starts[r], row_starts[r + 1])`. Returns false if
// none is quoted.
bool find_fields(const char* bytes, u32 offset, std::size_t rows, const CsvDialect& dialect, u32* starts,
                 u32* row_starts);

// The starts of some neighbouring columns.
struct ColumnStarts {
  static constexpr u32 columns = 4;
  alignas(64) u32 starts[columns][run_rows];
};
// `to.starts[column][row] = starts[first_fields[row] + column]`
void transpose_starts(const u32* starts, const u32* first_fields, std::size_t rows, ColumnStarts& to);
// Returns the largest size.
u32 measure_cells(const u32* starts, const u32* next_starts, std::size_t rows, u32* sizes);

// One column of a run of rows.
struct Cells {
  const char* bytes;
  const u32* starts;
  const u32* sizes;
  std::size_t rows;
  // No cell is larger.
  u32 largest;
};

// These convert empty cells and the usual spelling, and set `doubts` for every other cell.
void parse_integers(const Cells& cells, IntegerRange range, bool allow_leading_zeros, InputArrays to, u8* doubts);
void parse_decimals(const Cells& cells, char point, bool as_f32, InputArrays to, u8* doubts);
// `type` is the GX_CELL code of a date or a timestamp.
void parse_instants(const Cells& cells, u32 type, InputArrays to, u8* doubts);

// Takes the cells as they are, quotes and all.
void parse_texts(const Cells& cells, InputArrays to);
void unquote_texts(GxText* texts, std::size_t rows, char quote, Arena& arena);

}  // namespace graphynx::cpu
