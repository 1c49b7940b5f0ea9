#pragma once

#include "backends/cpu/csv_kernels.hpp"
#include "base/buffer.hpp"
#include "formats/csv/slow_path.hpp"

namespace graphynx::cpu {

// Turns a piece's records into arrays, a run of rows and one column at a time.
class CsvParser {
 public:
  CsvParser(const Read& read, NodeId step);

  void start(csv::Piece& piece);
  // Takes the piece's next rows. `inputs` has the read's fields, then the origin. Rows that are bad or skipped are
  // cleared in `alive`.
  void parse(std::size_t rows, std::span<const InputArrays> inputs, u8* alive, Arena& arena);

 private:
  struct Field {
    u32 index;
    const SourceColumn* column;
    Kind kind;
    bool needs_scalar_parse;
    // In the piece's file.
    CellStyle style = {};
    // The user's spellings of null that the vector code would take for values.
    std::vector<std::string> disguised_nulls = {};
  };

  void parse_run(std::size_t rows, std::span<const InputArrays> inputs, u8* alive, Arena& arena);
  bool find_regular_rows(std::size_t rows);
  void flag_empty_and_overfull_rows(std::size_t rows);
  void repeat_constant(const Field& field, std::size_t rows, InputArrays to, Arena& arena);
  const u32* starts_of(u32 position, std::size_t rows);
  Cells cells_of(u32 position, std::size_t rows);
  // Returns false if no cell is in doubt.
  bool parse_plain(const Cells& cells, const Field& field, InputArrays to, Arena& arena);
  void doubt_cells_like(std::string_view spelling, const Cells& cells);
  void parse_doubtful(const Cells& cells, const Field& field, InputArrays to, Arena& arena);

  const Source& source_;
  std::vector<Field> fields_;
  csv::SlowPathParser slow_path_;
  std::vector<InputArrays> run_inputs_;

  csv::Piece* piece_ = nullptr;
  const CsvLayout* layout_ = nullptr;
  u32 next_row_ = 0;
  u32 next_offset_ = 0;
  std::span<const csv::OddRecord> odd_left_;

  // Of the run.
  Buffer<u32> starts_;
  u32 row_starts_[run_rows + spare_fields]{};
  bool has_quotes_ = false;
  // A cell's size needs the start of the next column, so the last two sets of columns are kept.
  std::array<ColumnStarts, 2> column_starts_{};
  std::array<u32, 2> column_sets_{};
  u32 first_fields_[run_rows]{};
  u32 cell_sizes_[run_rows]{};
  u8 doubts_[run_rows]{};
  u8 needs_slow_path_[run_rows]{};
};

}  // namespace graphynx::cpu
