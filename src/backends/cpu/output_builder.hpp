#pragma once

#include "backends/cpu/block.hpp"
#include "columns/vector_builder.hpp"
#include "plan/program.hpp"

namespace graphynx::cpu {

// Collects the rows that leave a stage at one output. Computed columns are copied from each block. For an input column
// that leaves unchanged only the rows' numbers are kept, so it is taken once at the end, or is not copied at all.
class OutputBuilder {
 public:
  OutputBuilder(const Program& program, std::size_t output, std::size_t most_bytes);

  // `input` is null for raw records.
  void start_batch(const Chunk* input, std::size_t rows);
  // `arrays` are the arguments of `emit`. With no selection, the first `count` rows are taken.
  void add(std::span<const void* const> arrays, const u16* selection, std::size_t count);

  std::size_t rows() const { return rows_; }
  bool is_full() const { return bytes_ > most_bytes_; }
  Chunk finish();

 private:
  struct OutputColumn {
    const TensorType* type;
    std::optional<std::size_t> passed_input;
    VectorBuilder builder;
  };

  void add_row_numbers(const u32* numbers, const u16* selection, std::size_t count);

  std::vector<OutputColumn> columns_;
  bool passes_inputs_ = false;
  bool repeats_rows_;
  std::size_t most_bytes_;
  std::size_t computed_row_bytes_ = 1;

  const Chunk* input_ = nullptr;
  LargeVector<u32> input_rows_;
  std::size_t rows_ = 0;
  std::size_t bytes_ = 0;
};

}  // namespace graphynx::cpu
