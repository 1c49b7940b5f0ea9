#pragma once

#include "backends/cpu/csv_kernels.hpp"
#include "core/buffer.hpp"
#include "formats/csv/side_road.hpp"

namespace graphynx::cpu {

// Turns a piece's records into arrays, a run of rows and one column at a time.
class CsvParser {
 public:
  CsvParser(const Read& read, NodeId step) : read_(read), source_(*read.source), side_road_(read, step) {}

  void start(csv::Piece& piece);
  // `inputs` has the read's fields, then the origin. Rows that are bad or blank are cleared in `alive`.
  void parse(std::size_t first, std::size_t rows, std::span<const InputArrays> inputs, u8* alive, Arena& arena);

 private:
  void parse_run(std::size_t first, std::size_t rows, std::span<const InputArrays> inputs, u8* alive, Arena& arena);
  bool find_regular_rows(std::size_t first, std::size_t rows);
  Cells cells_of(u32 position, std::size_t rows);
  void parse_plain(const Cells& cells, const SourceColumn& column, InputArrays to, Arena& arena);
  void parse_doubtful(const Cells& cells, const SourceColumn& column, InputArrays to, Arena& arena);

  const Read& read_;
  const Source& source_;
  csv::SideRoad side_road_;
  csv::Piece* piece_ = nullptr;
  std::size_t next_odd_ = 0;
  Buffer<u32> starts_;
  Buffer<u32> row_starts_;
  std::vector<InputArrays> run_inputs_;

  // For each row of the run.
  u32 first_fields_[run_rows]{};
  u32 cell_starts_[run_rows]{};
  u32 cell_sizes_[run_rows]{};
  u8 doubts_[run_rows]{};
  u8 needs_side_road_[run_rows]{};
};

}  // namespace graphynx::cpu
